package main

import "fmt"

// The lab's harness counts these lines. See harness/truth.ts.

func reportRetry(callee string, hidden bool) {
	fmt.Printf("truth {\"retry\":%q,\"hidden\":%t}\n", callee, hidden)
}

func reportJob(name, id string, err error) {
	fmt.Printf("truth {\"job\":%q,\"id\":%q,\"ok\":%t}\n", name, id, err == nil)
}
