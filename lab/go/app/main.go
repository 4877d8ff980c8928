// This program is all of the lab's Go services. Its argument says which service to be.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// Each service runs until its context is cancelled, and returns when its work has ended.
var services = map[string]func(context.Context) error{
	"shop":         runShop,
	"payments":     runPayments,
	"inventory":    runInventory,
	"carts":        runCarts,
	"mailer":       runMailer,
	"catalog":      runCatalog,
	"aws-stand-in": runAwsStandIn,
}

func main() {
	if len(os.Args) != 2 || services[os.Args[1]] == nil {
		log.Fatal("give the name of one service as the argument")
	}
	if err := runTraced(services[os.Args[1]]); err != nil {
		log.Fatal(err)
	}
}

func runTraced(run func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()

	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
	defer provider.Shutdown(context.Background())
	otel.SetTracerProvider(provider)
	otel.SetTextMapPropagator(propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{}))

	return run(ctx)
}
