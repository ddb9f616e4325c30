// Package browsertest tests the pages of failures in Chromium. It is a module of
// its own, so that users of unravel do not inherit chromedp.
package browsertest
