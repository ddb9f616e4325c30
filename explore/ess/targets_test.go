package ess_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/explore/ess"
)

// The targets in this file are ordinary Go. Each is correct unless it is given
// the name of a fault.

type object = map[string]ess.Node

// A base is what the targets share: a lock, tokens, identities and a log.
type base struct {
	ess.Base
	domain, fault string

	mu      sync.Mutex
	version int
	minted  int
	log     []ess.ObservedEvent
}

func (*base) Identity() (ess.Identity, error) { return ess.Identity{Name: "memory", Version: "1"}, nil }

func (b *base) ObserveEvents(ess.EventObservationRequest) ([]ess.ObservedEvent, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.log), nil
}

func (b *base) has(fault string) bool { return b.fault == fault }

// gap lets go of the lock for a moment, if the target has this fault.
func (b *base) gap(fault string) {
	if b.has(fault) {
		b.mu.Unlock()
		b.mu.Lock()
	}
}

func (b *base) mint() string {
	n := b.minted + 1
	b.gap("mints outside the lock")
	b.minted = n
	return "7f000000-0000-4000-8000-" + strconv.Itoa(100_000_000_000+n)
}

func (b *base) token() string {
	b.version++
	return strconv.Itoa(b.version)
}

func (b *base) accept(outcome, event string, payload object) (ess.CommandResult, error) {
	e := ess.ObservedEvent{Event: b.domain + event, Payload: payload}
	b.log = append(b.log, e)
	return ess.CommandResult{Outcome: outcome, Consistency: b.token(), DirectEvents: []ess.ObservedEvent{e}}, nil
}

func (b *base) refuse(outcome, name string) (ess.CommandResult, error) {
	return ess.CommandResult{Outcome: outcome, Error: b.domain + name, Consistency: b.token()}, nil
}

func short(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func text(n ess.Node) string { s, _ := n.(string); return s }

type book struct {
	id, title, author, state string
	borrower                 ess.Node
}

type library struct {
	base
	books   []*book
	members []ess.Row
	// title is where one fault keeps what belongs to a call.
	title string
	// onLoan is where another keeps a copy of a view.
	onLoan []ess.Row
}

func newLibrary(fault string) ess.Target {
	return &library{base: base{domain: "library.lending.", fault: fault}}
}

func (l *library) Restart(ess.ScenarioContext) error {
	if l.has("forgets its counter at a restart") {
		l.minted = 0
	}
	return nil
}

func (l *library) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch short(r.Command) {
	case "AddBook":
		b := &book{id: l.mint(), title: text(r.Input["title"]), author: text(r.Input["author"]), state: "OnShelf"}
		books := l.books
		l.gap("appends to an old list")
		l.books, l.title = append(slices.Clip(books), b), b.title
		l.gap("shares the payload between clients")
		return l.accept("added", "BookAdded", object{"book_id": b.id, "title": l.title, "author": b.author})
	case "RegisterMember":
		member := ess.Row{"member_id": l.mint(), "name": r.Input["name"]}
		l.members = append(l.members, member)
		return l.accept("registered", "MemberRegistered", member)
	}
	i := slices.IndexFunc(l.books, func(b *book) bool { return b.id == r.Input["book_id"] })
	if i < 0 {
		return l.refuse("no-such-book", "BookNotFound")
	}
	return l.move(short(r.Command), l.books[i], r.Input["member_id"])
}

func (l *library) move(command string, b *book, member ess.Node) (ess.CommandResult, error) {
	switch {
	case command == "BorrowBook" && (b.state == "OnShelf" || b.state == "Withdrawn" && l.has("lends a withdrawn book")):
		l.gap("checks a book, then lends it")
		b.state = "OnLoan"
		l.gap("writes the borrower later")
		b.borrower = member
		return l.accept("borrowed", "BookBorrowed", object{"book_id": b.id, "member_id": member})
	case command == "ReturnBook" && b.state == "OnLoan":
		l.gap("checks a loan, then ends it")
		b.state = "OnShelf"
		if !l.has("keeps the borrower") {
			b.borrower = nil
		}
		return l.accept("returned", "BookReturned", object{"book_id": b.id})
	case command == "WithdrawBook" && b.state == "OnShelf":
		l.gap("checks a book, then withdraws it")
		b.state = "Withdrawn"
		return l.accept("withdrawn", "BookWithdrawn", object{"book_id": b.id})
	case command == "BorrowBook" && l.has("writes although it refuses"):
		b.borrower = member
	case command == "WithdrawBook" && b.state == "OnLoan" && l.has("declines to withdraw a loan"):
		return ess.CommandResult{}, fmt.Errorf("loans are kept elsewhere: %w", ess.ErrUnsupported)
	}
	return l.refuse("wrong-state", "BookStateConflict")
}

func (l *library) QueryView(r ess.ViewRequest) (ess.ViewResult, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	view := short(r.View)
	if view == "Members" {
		return ess.ViewResult{Rows: slices.Clone(l.members)}, nil
	}
	var rows []ess.Row
	for _, b := range l.books {
		if view == "Catalogue" {
			rows = append(rows, ess.Row{"book_id": b.id, "title": b.title, "author": b.author, "state": b.state,
				"borrower_id": b.borrower})
		} else if b.state == "OnLoan" || b.state == "Withdrawn" && l.has("shows withdrawn books as on loan") {
			rows = append(rows, ess.Row{"book_id": b.id, "title": b.title, "borrower_id": b.borrower})
		}
	}
	if view == "BooksOnLoan" && l.has("ignores the token") {
		rows, l.onLoan = l.onLoan, rows
	}
	return ess.ViewResult{Rows: rows}, nil
}

type bookCopy struct{ shelf, format, state string }

type shelves struct {
	base
	labels map[string]string
	copies map[string]bookCopy
}

func newShelves(fault string) ess.Target {
	return &shelves{base{domain: "demo.shelves.", fault: fault}, map[string]string{}, map[string]bookCopy{}}
}

func (s *shelves) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := func(name string) string { return text(r.Input[name]) }
	label, shelfExists := s.labels[in("code")]
	held, copyExists := s.copies[in("copy_id")]
	switch short(r.Command) {
	case "OpenShelf":
		if shelfExists {
			return s.refuse("already-open", "ShelfExists")
		}
		s.gap("checks a code, then opens the shelf")
		s.labels[in("code")] = in("label")
		return s.accept("opened", "ShelfOpened", object{"code": in("code")})
	case "AddCopy":
		if copyExists {
			return s.refuse("already-added", "CopyExists")
		}
		s.copies[in("copy_id")] = bookCopy{in("shelf"), in("format"), "Available"}
		return s.accept("added", "CopyAdded", object{"copy_id": in("copy_id")})
	case "RecodeShelf":
		if !shelfExists {
			return s.refuse("no-such-shelf", "NoSuchShelf")
		} else if _, taken := s.labels[in("new_code")]; taken {
			return s.refuse("taken", "CodeTaken")
		}
		s.gap("checks a code, then renames")
		if s.labels[in("new_code")] = label; !s.has("keeps the old code") {
			delete(s.labels, in("code"))
		}
		return s.accept("recoded", "ShelfRecoded", object{"code": in("code"), "new_code": in("new_code")})
	case "ShelveCopies":
		return s.shelve(in("code"), in("label"), r.Input["arrivals"].([]ess.Node))
	case "LendCopy":
		return s.lend(in("copy_id"), held, copyExists)
	}
	removed := 0
	for id, c := range s.copies {
		if c.shelf == in("shelf") && (removed == 0 || !s.has("clears one copy only")) {
			delete(s.copies, id)
			removed++
		}
	}
	return s.accept("cleared", "ShelfCleared", object{"shelf": in("shelf"), "removed": removed})
}

func (s *shelves) shelve(code, label string, arrivals []ess.Node) (ess.CommandResult, error) {
	formats := map[string]string{}
	for _, a := range arrivals {
		formats[text(a.(object)["copy_id"])] = text(a.(object)["format"])
	}
	_, exists := s.labels[code]
	if len(formats) < len(arrivals) && (exists || !s.has("looks up the shelf before it checks the input")) {
		return s.refuse("duplicated", "DuplicateArrival")
	} else if !exists {
		return s.refuse("no-such-shelf", "NoSuchShelf")
	}
	s.labels[code] = label
	for id, format := range formats {
		state := s.copies[id].state
		if state == "" {
			state = "Available"
		}
		s.copies[id] = bookCopy{label, format, state}
	}
	return s.accept("shelved", "CopiesShelved", object{"code": code})
}

func (s *shelves) lend(id string, c bookCopy, exists bool) (ess.CommandResult, error) {
	switch {
	case !exists:
		return s.refuse("no-such-copy", "NoSuchCopy")
	case c.format == "Reference" && !s.has("lends a reference copy"):
		return s.refuse("not-loanable", "NotLoanable")
	case c.state != "Available":
		result, err := s.refuse("wrong-state", "CopyStateConflict")
		result.ErrorPayload = object{"current": c.state}
		if s.has("reports another state") {
			result.ErrorPayload["current"] = "Available"
		}
		return result, err
	}
	s.gap("writes back a copy that it read earlier")
	c.state = "OnLoan"
	s.copies[id] = c
	return s.accept("lent", "CopyLent", object{"copy_id": id})
}

func (s *shelves) QueryView(r ess.ViewRequest) (result ess.ViewResult, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if short(r.View) == "Shelves" {
		for code, label := range s.labels {
			result.Rows = append(result.Rows, ess.Row{"code": code, "label": label})
		}
		return result, nil
	}
	for id, c := range s.copies {
		result.Rows = append(result.Rows, ess.Row{"copy_id": id, "shelf": c.shelf, "format": c.format,
			"state": c.state})
	}
	return result, nil
}

type seats struct {
	base
	held map[string]int
}

func newSeats(fault string) ess.Target {
	return &seats{base{domain: "demo.cap.", fault: fault}, map[string]int{}}
}

func (s *seats) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tenant, trial := text(r.Input["tenant"]), r.Input["plan"] == "trial"
	if s.has("counts all tenants together") {
		tenant = ""
	}
	held := s.held[tenant]
	if trial && (held > 2 || held == 2 && !s.has("allows one seat too many")) {
		return s.refuse("trial-full", "TrialFull")
	}
	s.gap("checks the cap, then inserts")
	if trial || !s.has("does not count paid seats") {
		s.held[tenant]++
	}
	return s.accept("added", "SeatAdded", object{"seat_id": s.mint()})
}

type invoice struct {
	id, state string
	total     ess.Node
}

// billing serves its eventual view from a copy that each read brings one invoice
// further up to date.
type billing struct {
	base
	invoices    []*invoice
	projected   int
	forced      bool
	created     object
	invocations []ess.Invocation
}

func newBilling(fault string) ess.Target {
	return &billing{base: base{domain: "billing.", fault: fault}}
}

func (b *billing) ConfigureExternalOutcome(ess.ExternalOutcomeControl) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forced = true
	return nil
}

func (b *billing) RedeliverEvent(ess.RedeliveryRequest) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notify()
	return nil
}

func (b *billing) ObserveInvocations(ess.InvocationObservationRequest) ([]ess.Invocation, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.invocations), nil
}

func (b *billing) notify() {
	input := object{"recipient": b.created["customer_email"], "template": "invoice-created"}
	if b.has("maps another template") {
		input["template"] = "welcome"
	}
	b.invocations = append(b.invocations, ess.Invocation{Command: "billing.email.SendEmail", Input: input})
	if sent, _ := b.send(input); sent.Outcome == "failed" && !b.has("does not escalate") {
		b.log = append(b.log, ess.ObservedEvent{Event: "billing.email.DeliveryEscalated", Payload: input})
	}
}

func (b *billing) send(input object) (ess.CommandResult, error) {
	if b.forced {
		b.forced = false
		return b.refuse("failed", "email.Undeliverable")
	}
	return b.accept("sent", "email.EmailSent", object{"message_id": b.mint(), "recipient": input["recipient"]})
}

func (b *billing) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	command, inv := short(r.Command), &invoice{}
	if i := slices.IndexFunc(b.invoices, func(inv *invoice) bool { return inv.id == r.Input["invoice_id"] }); i >= 0 {
		inv = b.invoices[i]
	}
	if money, ok := r.Input["amount"].(object); ok {
		amount := exact(money["amount"]).Sign()
		stateFirst := command == "PayInvoice" && inv.state == "Draft" && b.has("checks the state before the amount")
		if (amount < 0 || amount == 0 && !b.has("accepts an amount of zero")) && !stateFirst {
			return b.refuse("rejected", "invoice.InvalidAmount")
		}
	}
	switch {
	case command == "SendEmail":
		return b.send(r.Input)
	case command == "CreateInvoice":
		inv = &invoice{b.mint(), "Draft", r.Input["amount"]}
		b.invoices = append(b.invoices, inv)
		b.created = object{"invoice_id": inv.id, "customer_email": r.Input["customer_email"], "amount": inv.total}
		defer b.notify()
		return b.accept("accepted", "invoice.InvoiceCreated", b.created)
	case command == "IssueInvoice" && inv.state == "Draft":
		inv.state = "Issued"
		return b.accept("issued", "invoice.InvoiceIssued", object{"invoice_id": inv.id})
	case command == "PayInvoice" && inv.state == "Issued":
		b.gap("checks an invoice, then settles it")
		inv.state = "Paid"
		return b.accept("settled", "invoice.InvoicePaid", object{"invoice_id": inv.id, "amount": r.Input["amount"]})
	case command == "CancelInvoice" && (inv.state == "Draft" || inv.state == "Issued" ||
		inv.state == "Paid" && b.has("cancels a paid invoice")):
		inv.state = "Cancelled"
		return b.accept("cancelled", "invoice.InvoiceCancelled", object{"invoice_id": inv.id})
	}
	return b.refuse("wrong-state", "invoice.InvoiceStateConflict")
}

func (b *billing) QueryView(r ess.ViewRequest) (result ess.ViewResult, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	eventual := short(r.View) == "InvoiceById"
	for i, inv := range b.invoices {
		if eventual && i < b.projected || !eventual && inv.state == "Issued" {
			result.Rows = append(result.Rows, ess.Row{"invoice_id": inv.id, "total": inv.total})
		}
	}
	if eventual && b.projected < len(b.invoices) && (b.projected == 0 || !b.has("stops projecting")) {
		b.projected++
	}
	return result, nil
}

type desk struct {
	base
	sessions []ess.Row
}

func newDesk(fault string) ess.Target { return &desk{base: base{domain: "demo.desk.", fault: fault}} }

func (d *desk) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	id, team, subject := r.Input["session_id"], r.Input["team"], ess.Row{}
	if i := slices.IndexFunc(d.sessions, func(s ess.Row) bool { return s["session_id"] == id }); i >= 0 {
		subject = d.sessions[i]
		team = subject["team"]
	}
	change := func(onlyOpen bool, fields object) (n int) {
		for _, s := range d.sessions {
			if s["team"] == team && s["session_id"] != id && (!onlyOpen || s["state"] == "Open") {
				if n++; n == 2 && d.has("skips a row") {
					continue
				}
				for name, v := range fields {
					s[name] = v
				}
			}
		}
		return n
	}
	switch command := short(r.Command); {
	case command == "Open":
		id = d.mint()
		d.sessions = append(d.sessions, ess.Row{"session_id": id, "team": team, "note": r.Input["note"],
			"on_hold": false, "state": "Open"})
		return d.accept("opened", "SessionOpened", object{"session_id": id, "team": team})
	case command == "EndTeam":
		return d.accept("ended", "TeamEnded", object{"team": team,
			"ended": change(true, object{"state": "Ended", "note": r.Input["note"]})})
	case command == "NoteTeam":
		return d.accept("noted", "TeamNoted", object{"team": team,
			"noted": change(false, object{"note": r.Input["note"]})})
	case command == "Invite":
		subject["on_hold"] = false
		change(true, object{"state": "Ended", "on_hold": true})
		return d.accept("invited", "Invited", object{"session_id": id})
	case subject["state"] != "Open":
		return d.refuse("not-open", "NotOpen")
	case command == "Park":
		subject["state"] = "Parked"
		return d.accept("parked", "SessionParked", object{"session_id": id})
	}
	subject["state"] = "Ended"
	return d.accept("closed", "SessionClosed", object{"session_id": id})
}

func (d *desk) QueryView(ess.ViewRequest) (result ess.ViewResult, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.sessions {
		result.Rows = append(result.Rows, maps.Clone(s))
	}
	return result, nil
}

// plain holds the constructor of each target, by its specification.
var plain = map[string]func(fault string) ess.Target{
	"library": newLibrary, "shelves": newShelves, "seat-cap": newSeats, "billing": newBilling, "set-effects": newDesk,
}

func with(name, fault string) func() ess.Target {
	return func() ess.Target { return plain[name](fault) }
}
