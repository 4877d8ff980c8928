package main

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	visibilityTimeout = 2 * time.Second
	maxReceiveCount   = 3
)

// awsRequest has the fields that the stand-in reads, from all the actions that it knows.
type awsRequest struct {
	Key, Item       struct{ ID struct{ N json.Number } }
	MessageBody     string
	ReceiptHandle   string
	WaitTimeSeconds int
}

type queuedMessage struct {
	body      string
	receives  int
	visibleAt time.Time
}

// awsStandIn speaks just enough of the JSON protocols of DynamoDB and SQS. Like the real services, it makes no spans.
// It has one queue, and it stores no items.
type awsStandIn struct {
	mutex    sync.Mutex
	messages map[string]*queuedMessage
}

func runAwsStandIn(ctx context.Context) error {
	return serve(ctx, &awsStandIn{messages: map[string]*queuedMessage{}})
}

func (s *awsStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Amzn-Requestid", rand.Text())
	var request awsRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		writeAwsError(w, "SerializationException")
		return
	}
	switch _, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), "."); action {
	case "GetItem", "PutItem":
		id, _ := strconv.Atoi(string(request.Key.ID.N + request.Item.ID.N))
		if fault := takeFault(action, id); fault != "" {
			writeAwsError(w, fault)
			return
		}
		writeJSON(w, struct{}{})
	case "SendMessage":
		id := rand.Text()
		s.mutex.Lock()
		s.messages[id] = &queuedMessage{body: request.MessageBody}
		s.mutex.Unlock()
		writeJSON(w, map[string]string{"MessageId": id, "MD5OfMessageBody": hashBody(request.MessageBody)})
	case "ReceiveMessage":
		end := time.Now().Add(time.Duration(request.WaitTimeSeconds) * time.Second)
		messages := s.receive()
		for ; messages == nil && time.Now().Before(end); messages = s.receive() {
			time.Sleep(50 * time.Millisecond)
		}
		writeJSON(w, map[string]any{"Messages": messages})
	case "DeleteMessage":
		s.mutex.Lock()
		delete(s.messages, request.ReceiptHandle)
		s.mutex.Unlock()
		writeJSON(w, struct{}{})
	default:
		writeAwsError(w, "UnknownOperationException")
	}
}

// receive returns at most one message. A message that was received too often is dead-lettered: it is never returned.
func (s *awsStandIn) receive() []map[string]string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id, message := range s.messages {
		if message.receives < maxReceiveCount && time.Now().After(message.visibleAt) {
			message.receives++
			message.visibleAt = time.Now().Add(visibilityTimeout)
			return []map[string]string{{"MessageId": id, "ReceiptHandle": id, "Body": message.body, "MD5OfBody": hashBody(message.body)}}
		}
	}
	return nil
}

func hashBody(body string) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(body)))
}

// writeAwsError uses DynamoDB's statuses, where throttling is a 400.
func writeAwsError(w http.ResponseWriter, code string) {
	status := http.StatusBadRequest
	if code == "InternalServerError" {
		status = http.StatusInternalServerError
	}
	w.WriteHeader(status)
	writeJSON(w, map[string]string{"__type": "com.amazonaws.dynamodb.v20120810#" + code, "message": "The request was not carried out."})
}
