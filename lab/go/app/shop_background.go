package main

import (
	"context"
	"crypto/rand"
	"time"
)

func (s *shop) startBackgroundWork(service context.Context) {
	repeat := func(pause time.Duration, work func() error) {
		s.background.Go(func() {
			for {
				select {
				case <-service.Done():
					return
				case <-time.After(pause):
					logFailure(work())
				}
			}
		})
	}
	// Only the stream is cut short when the service stops.
	ctx := context.WithoutCancel(service)
	repeat(200*time.Millisecond, func() error { return s.inventory.watchStock(service) })
	repeat(time.Second, func() error { return s.inventory.checkHealth(ctx) })
	repeat(500*time.Millisecond, func() error {
		_, err := s.store.queryIDs(ctx, "SELECT id FROM orders WHERE needs_review LIMIT 10")
		return err
	})
	repeat(2*time.Second, func() error {
		err := s.settle(ctx)
		reportJob("settle payments", rand.Text(), err)
		return err
	})
}

// settle is a cron job. No stock library gives it a span, so each of its calls is a trace of its own.
func (s *shop) settle(ctx context.Context) error {
	var lastOrder int
	if err := s.store.db.QueryRowContext(ctx, "SELECT coalesce(max(id), 0) FROM orders").Scan(&lastOrder); err != nil {
		return err
	}
	return s.payments.post(ctx, "/settlements", lastOrder)
}
