package main

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// gRPC itself retries GetStock. The application retries Reserve.
const retryPolicy = `{"methodConfig": [{
	"name": [{"service": "shop.v1.Inventory", "method": "GetStock"}],
	"retryPolicy": {
		"maxAttempts": 3, "initialBackoff": "0.1s", "maxBackoff": "1s", "backoffMultiplier": 2,
		"retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"]
	}
}]}`

type inventoryClient struct {
	*grpc.ClientConn
	timeout time.Duration
}

func newInventoryClient() (*inventoryClient, error) {
	connection, err := grpc.NewClient(requireSetting("INVENTORY_ADDRESS"),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(retryPolicy),
		grpc.WithStatsHandler(otelgrpc.NewClientHandler()),
		grpc.WithStatsHandler(tryCounter{}),
	)
	return &inventoryClient{connection, readTimeout("INVENTORY_TIMEOUT")}, err
}

func (c *inventoryClient) invoke(ctx context.Context, method string, product int) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var stock wrapperspb.Int64Value
	err := c.Invoke(ctx, "/shop.v1.Inventory/"+method, wrapperspb.Int64(int64(product)), &stock)
	return stock.Value, err
}

func (c *inventoryClient) getStock(ctx context.Context, product int) (int64, error) {
	return c.invoke(countTries(ctx), "GetStock", product)
}

func (c *inventoryClient) reserve(ctx context.Context, product int) error {
	ctx = countTries(ctx)
	_, err := backoff.Retry(ctx, func() (int64, error) {
		stock, err := c.invoke(ctx, "Reserve", product)
		switch status.Code(err) {
		case codes.OK, codes.Unavailable, codes.ResourceExhausted, codes.DeadlineExceeded:
			return stock, err
		default:
			return 0, backoff.Permanent(err)
		}
	}, backoff.WithMaxTries(3), backoff.WithBackOff(backoff.NewConstantBackOff(150*time.Millisecond)))
	return err
}

func (c *inventoryClient) checkHealth(ctx context.Context) error {
	_, err := grpc_health_v1.NewHealthClient(c).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	return err
}

func (c *inventoryClient) watchStock(ctx context.Context) error {
	stream, err := c.NewStream(ctx, &inventoryService.Streams[0], "/shop.v1.Inventory/WatchStock")
	if err != nil {
		return err
	}
	err = errors.Join(stream.SendMsg(&emptypb.Empty{}), stream.CloseSend())
	for err == nil {
		err = stream.RecvMsg(&wrapperspb.Int64Value{})
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// tryCounter reports each try after the first under a context from countTries. It counts the tries that end, because
// gRPC also begins tries that it never uses while it has no connection.
type tryCounter struct{}

func countTries(ctx context.Context) context.Context {
	return context.WithValue(ctx, tryCounter{}, new(atomic.Int32))
}

func (tryCounter) HandleRPC(ctx context.Context, event stats.RPCStats) {
	_, ended := event.(*stats.End)
	if count, found := ctx.Value(tryCounter{}).(*atomic.Int32); ended && found && count.Add(1) > 1 {
		reportRetry("inventory", false)
	}
}

func (tryCounter) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (tryCounter) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (tryCounter) HandleConn(context.Context, stats.ConnStats)                       {}
