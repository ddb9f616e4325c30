package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// Signals end a subcommand at once, unless it is wrapped by a function here.

// graceful makes the first SIGINT or SIGTERM cancel the context of cmd, so that
// it can finish what it has begun. The second ends the program.
func graceful(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		// timeout(1) signals its child and then its group, which must count as one.
		const echo = 100 * time.Millisecond
		context.AfterFunc(ctx, func() { time.AfterFunc(echo, stop) })
		cmd.SetContext(ctx)
		return run(cmd, args)
	}
	return cmd
}

// interactive leaves Ctrl-C to the programs that cmd runs on its terminal, such
// as a debugger, for which it means pause. SIGTERM still ends the program.
func interactive(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// Children would inherit signal.Ignore.
		dropped := make(chan os.Signal, 1)
		signal.Notify(dropped, os.Interrupt)
		defer signal.Stop(dropped)
		return run(cmd, args)
	}
	return cmd
}
