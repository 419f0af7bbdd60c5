package rust

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/shell"
)

const cargoTestRunner = "cargo test"

func startsCargoTest(c shell.Command) bool {
	return c.Name() == "cargo" && parseCargoCall(c[1:]).isTest()
}

func wantedShims(*ecosystem.Launch) []string { return []string{"cargo"} }

func shimFor(program string) results.ShimFunc {
	if program == "cargo" {
		return cargoCommand
	}
	return nil
}

func readCargoText(l *ecosystem.Launch, lines func(func(string)), r *results.Run) {
	text := &cargoText{space: &cargoWorkspace{dir: l.Dir}, run: r}
	lines(func(line string) { text.take(line) })
	text.finish()
}

func singleTest(tool string, _ proof.Check) string {
	switch tool {
	case "cargo:test":
		return "cargo test test_name"
	case "cargo:nextest":
		return "cargo nextest run test_name"
	}
	return ""
}

func readable(c shell.Command) bool { return c.Name() == "cargo" || c.Name() == "rustc" }

func handsOn(c shell.Command) int {
	if c.Name() != "cargo" {
		return -1
	}
	return slices.Index(c, "run")
}

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "cargo", "rustc":
		return "Install Rust with rustup, from https://rustup.rs."
	case "toolchain":
		return "Install that Rust toolchain with `rustup toolchain install`."
	case "cargo-clippy":
		return "Install clippy with `rustup component add clippy`."
	case "cargo-fmt":
		return "Install rustfmt with `rustup component add rustfmt`."
	case "cargo-nextest":
		return "Install nextest with `cargo install --locked cargo-nextest`."
	}
	return ""
}
