package main

import (
	"cmp"
	"log"
	"os"
	"time"
)

// requireSetting has no default, so that no library falls back to an address that the scenario did not give.
func requireSetting(name string) string {
	value := os.Getenv(name)
	if value == "" {
		log.Fatalf("%s is not set", name)
	}
	return value
}

// readTimeout has a long default, so that a busy machine does not fail a healthy call.
func readTimeout(name string) time.Duration {
	return readDuration(name, "20s")
}

func readDuration(name, fallback string) time.Duration {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv(name), fallback))
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	return duration
}

func readListenAddress() string {
	return "127.0.0.1:" + requireSetting("PORT")
}
