package main

import (
	"context"
	"net"
	"strconv"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// The products have the ids below this one.
const productCount = 1000

// The service is described by hand with well-known types, so that the build needs no protoc.
var inventoryService = grpc.ServiceDesc{
	ServiceName: "shop.v1.Inventory",
	Methods:     []grpc.MethodDesc{describeMethod("GetStock"), describeMethod("Reserve")},
	Streams:     []grpc.StreamDesc{{StreamName: "WatchStock", ServerStreams: true, Handler: sendStockChanges}},
}

func runInventory(ctx context.Context) error {
	listener, err := net.Listen("tcp", readListenAddress())
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.StatsHandler(otelgrpc.NewServerHandler()))
	server.RegisterService(&inventoryService, nil)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	context.AfterFunc(ctx, server.GracefulStop)
	return server.Serve(listener)
}

func describeMethod(name string) grpc.MethodDesc {
	handle := func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var product wrapperspb.Int64Value
		if err := decode(&product); err != nil {
			return nil, err
		}
		return countStock(int(product.Value), takeFault(name, int(product.Value)))
	}
	return grpc.MethodDesc{MethodName: name, Handler: handle}
}

// countStock knows the fault "slow", and the names of gRPC's status codes.
func countStock(product int, fault string) (*wrapperspb.Int64Value, error) {
	var code codes.Code
	if code.UnmarshalJSON([]byte(strconv.Quote(fault))) == nil {
		return nil, status.Error(code, "the stock cannot be read now")
	}
	if product >= productCount {
		return nil, status.Errorf(codes.NotFound, "there is no product %d", product)
	}
	time.Sleep(5 * time.Millisecond)
	if fault == "slow" {
		time.Sleep(slowCall)
	}
	return wrapperspb.Int64(int64(product % 7)), nil
}

// sendStockChanges ends the stream after three seconds, so that the client renews it.
func sendStockChanges(_ any, stream grpc.ServerStream) error {
	for change := range int64(6) {
		if err := stream.SendMsg(wrapperspb.Int64(change)); err != nil {
			return err
		}
		time.Sleep(500 * time.Millisecond)
	}
	return nil
}
