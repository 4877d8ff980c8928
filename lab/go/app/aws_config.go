package main

import (
	"context"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"go.opentelemetry.io/contrib/instrumentation/github.com/aws/aws-sdk-go-v2/otelaws"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
)

// buildAwsConfig does not load the SDK's default configuration, so nothing looks for credentials or for a cloud.
func buildAwsConfig() aws.Config {
	tracesHTTP := os.Getenv("TRACE_AWS_HTTP") != ""
	config := aws.Config{
		Region:       "eu-west-1",
		BaseEndpoint: aws.String(requireSetting("AWS_STAND_IN_URL")),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
		}),
		Retryer: func() aws.Retryer {
			return reportingRetryer{retry.AddWithMaxBackoffDelay(retry.NewStandard(), 200*time.Millisecond), !tracesHTTP}
		},
	}
	if tracesHTTP {
		config.HTTPClient = &http.Client{Transport: otelhttp.NewTransport(http.DefaultTransport)}
	}
	otelaws.AppendMiddlewares(&config.APIOptions)
	return config
}

type reportingRetryer struct {
	aws.Retryer
	hidden bool
}

// RetryDelay is called by the SDK once before each retry.
func (r reportingRetryer) RetryDelay(try int, cause error) (time.Duration, error) {
	reportRetry("aws", r.hidden)
	return r.Retryer.RetryDelay(try, cause)
}
