package main

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// runCarts keeps carts in DynamoDB, and queues receipts in SQS.
func runCarts(ctx context.Context) error {
	config := buildAwsConfig()
	tables, queues := dynamodb.NewFromConfig(config), sqs.NewFromConfig(config)
	buildKey := func(id int) map[string]types.AttributeValue {
		return map[string]types.AttributeValue{"id": &types.AttributeValueMemberN{Value: strconv.Itoa(id)}}
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /carts/{id}", withID(func(w http.ResponseWriter, r *http.Request, id int) {
		_, err := tables.GetItem(r.Context(), &dynamodb.GetItemInput{TableName: aws.String("carts"), Key: buildKey(id)})
		writeResult(w, order{id}, err, http.StatusInternalServerError)
	}))
	mux.HandleFunc("POST /carts", withOrder(func(w http.ResponseWriter, r *http.Request, body order) {
		_, err := tables.PutItem(r.Context(), &dynamodb.PutItemInput{
			TableName:           aws.String("carts"),
			Item:                buildKey(body.ID),
			ConditionExpression: aws.String("attribute_not_exists(id)"),
		})
		if _, exists := errors.AsType[*types.ConditionalCheckFailedException](err); exists {
			http.Error(w, "this cart exists", http.StatusConflict)
			return
		}
		writeResult(w, body, err, http.StatusInternalServerError)
	}))
	mux.HandleFunc("POST /receipts", withOrder(func(w http.ResponseWriter, r *http.Request, body order) {
		_, err := queues.SendMessage(r.Context(), &sqs.SendMessageInput{
			QueueUrl:    buildQueueURL(config),
			MessageBody: aws.String(strconv.Itoa(body.ID)),
		})
		writeResult(w, body, err, http.StatusInternalServerError)
	}))
	return serveRoutes(ctx, mux)
}

func buildQueueURL(config aws.Config) *string {
	return aws.String(*config.BaseEndpoint + "/000000000000/receipts")
}
