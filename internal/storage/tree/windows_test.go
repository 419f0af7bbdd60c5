//go:build windows

package tree

func shedRoot() error { return nil }
