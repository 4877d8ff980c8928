package main

import (
	"encoding/json"
	"log"
	"os"
	"sync"
)

// A call with the fault "slow" takes this long. The default is far beyond every short timeout of the scenarios.
var slowCall = readDuration("SLOW_CALL", "4s")

var tries = struct {
	sync.Mutex
	byCall map[callKey]int
}{byCall: map[callKey]int{}}

type callKey struct {
	name string
	id   int
}

// takeFault returns the fault for this try of a call, or "" for none. See FaultPlan in services.ts.
func takeFault(name string, id int) string {
	var plan map[string][][]string
	text, err := os.ReadFile(requireSetting("FAULT_FILE"))
	if err == nil {
		err = json.Unmarshal(text, &plan)
	}
	if err != nil {
		log.Fatalf("cannot read the faults: %v", err)
	}
	if len(plan[name]) == 0 {
		return ""
	}
	faults := plan[name][id%len(plan[name])]

	tries.Lock()
	defer tries.Unlock()
	try := tries.byCall[callKey{name, id}]
	tries.byCall[callKey{name, id}]++
	if try >= len(faults) {
		return ""
	}
	return faults[try]
}
