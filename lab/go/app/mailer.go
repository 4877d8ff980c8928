package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// runMailer handles the receipts in SQS. It leaves a failed message in the queue, which then delivers it again.
func runMailer(service context.Context) error {
	config := buildAwsConfig()
	queues, queue, payments := sqs.NewFromConfig(config), buildQueueURL(config), newPaymentsClient()
	ctx := context.WithoutCancel(service)
	fmt.Println("ready")
	for service.Err() == nil {
		received, err := queues.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: queue, WaitTimeSeconds: 1})
		if err != nil {
			return err
		}
		for _, message := range received.Messages {
			id, err := strconv.Atoi(*message.Body)
			if err == nil {
				err = payments.post(ctx, "/receipts", id)
			}
			if err == nil {
				_, err = queues.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: queue, ReceiptHandle: message.ReceiptHandle})
			}
			reportJob("send receipt", *message.MessageId, err)
		}
	}
	return nil
}
