// Package bench measures the built program against its targets, each beside its
// baseline, and prints one table:
//
//	go test ./internal/testkit/bench -bench .
package bench
