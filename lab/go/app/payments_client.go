package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/sony/gobreaker/v2"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
)

var errNotFound = errors.New("not found")

type paymentsClient struct {
	replicas []string
	plain    *http.Client
	retrying *http.Client
	breaker  *gobreaker.CircuitBreaker[struct{}]
}

func newPaymentsClient() *paymentsClient {
	plain := &http.Client{Transport: otelhttp.NewTransport(http.DefaultTransport), Timeout: readTimeout("PAYMENTS_TIMEOUT")}

	retrying := retryablehttp.NewClient()
	retrying.HTTPClient = plain
	retrying.Logger = nil
	retrying.RetryMax = 2
	retrying.RetryWaitMin = 100 * time.Millisecond
	retrying.RequestLogHook = func(_ retryablehttp.Logger, _ *http.Request, try int) {
		if try > 0 {
			reportRetry("payments", false)
		}
	}

	return &paymentsClient{
		replicas: strings.Split(requireSetting("PAYMENTS_URLS"), ","),
		plain:    plain,
		retrying: retrying.StandardClient(),
		breaker:  gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{Name: "rates", Timeout: 2 * time.Second}),
	}
}

// pickReplica spreads the ids over the replicas.
func (c *paymentsClient) pickReplica(id int) string {
	return c.replicas[id%len(c.replicas)]
}

func (c *paymentsClient) charge(ctx context.Context, id int) error {
	return call(ctx, c.retrying, http.MethodPost, c.pickReplica(id)+"/charges", &order{id})
}

// post tries once.
func (c *paymentsClient) post(ctx context.Context, path string, id int) error {
	return call(ctx, c.plain, http.MethodPost, c.pickReplica(id)+path, &order{id})
}

// getRate fails over to the next replica. The breaker opens when all replicas keep failing.
func (c *paymentsClient) getRate(ctx context.Context, id int) error {
	_, err := c.breaker.Execute(func() (struct{}, error) {
		for try := 0; ; try++ {
			err := call(ctx, c.plain, http.MethodGet, fmt.Sprint(c.pickReplica(id+try), "/rates/", id), nil)
			if err == nil || ctx.Err() != nil || try == len(c.replicas)-1 {
				return struct{}{}, err
			}
			reportRetry("payments", false)
		}
	})
	return err
}

// makeInvoice asks for an invoice, and polls until the invoice exists.
func (c *paymentsClient) makeInvoice(ctx context.Context, id int) error {
	if err := c.post(ctx, "/invoices", id); err != nil {
		return err
	}
	for {
		err := call(ctx, c.plain, http.MethodGet, fmt.Sprint(c.pickReplica(id), "/invoices/", id), nil)
		if !errors.Is(err, errNotFound) {
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func call(ctx context.Context, client *http.Client, method, url string, body *order) error {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, &content)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return errNotFound
	}
	if response.StatusCode >= 400 {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
