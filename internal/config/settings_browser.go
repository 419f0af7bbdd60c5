package config

// BrowserSettings say how to check the pages.
type BrowserSettings struct{}
