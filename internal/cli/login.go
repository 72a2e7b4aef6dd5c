package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/login"
)

func (a *app) loginCommand() *cobra.Command {
	var trust trustFlags
	cmd := &cobra.Command{
		Use: "login URL", Short: "Check and store a server's address, your secret and its certificate", Args: takes(1, 1),
		Long: `Checks the address, the secret and the certificate, and stores them in a file that only you can read.
If the server needs a secret, it is taken from ALLOT_TOKEN, or else asked for or read from stdin.`,
		Example:           "  allot login https://head:5050 --ca cert.pem\n  allot login http://localhost:5050",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := a.trusting(cmd.Context(), args[0], trust)
			if err != nil {
				return err
			}
			path, err := login.Path()
			if err != nil {
				return fmt.Errorf("cannot store the login: %w", err)
			}
			me, err := a.logIn(cmd.Context(), &l, path)
			if err != nil {
				return err
			}
			return a.print(fmt.Sprintf("Logged in to %s as %s. The login is in %s.", l.URL, cmp.Or(me.User, me.Principal), path))
		},
	}
	trust.declare(cmd)
	return cmd
}

// trustFlags say which certificate to trust.
type trustFlags struct{ ca, fingerprint word }

func (f *trustFlags) declare(cmd *cobra.Command) {
	cmd.Flags().Var(&f.ca, "ca", "`FILE` of the server's certificate, or that of its authority")
	cmd.Flags().Var(&f.fingerprint, "fingerprint", "trust the server's certificate if its SHA-256 digest is `HEX`")
	cmd.MarkFlagsMutuallyExclusive("ca", "fingerprint")
}

// trusting returns a login that has all but the secret.
func (a *app) trusting(ctx context.Context, address string, trust trustFlags) (l login.Login, err error) {
	ca, fingerprint := string(trust.ca), string(trust.fingerprint)
	l.URL, err = login.CleanURL(address)
	switch {
	case err != nil:
		return l, wrongUse("the URL " + err.Error())
	case ca+fingerprint != "" && !strings.HasPrefix(l.URL, "https:"):
		return l, wrongUse("--ca and --fingerprint need a URL that starts with https://")
	case ca != "":
		if l.Certificate, err = readCertificates(ca); err != nil {
			return l, fmt.Errorf("--ca: %w", err)
		}
	case fingerprint != "":
		l.Certificate, err = a.fetchCertificate(ctx, l.URL, fingerprint)
	}
	return l, err
}

// readCertificates leaves out any key that shares their file.
func readCertificates(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var certificates []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	if certificates == nil {
		return "", fmt.Errorf("%s has no certificate in PEM form", path)
	}
	return string(certificates), nil
}

func (a *app) fetchCertificate(ctx context.Context, address, fingerprint string) (string, error) {
	fingerprint, ok := login.CleanFingerprint(fingerprint)
	if !ok {
		return "", wrongUse("--fingerprint takes 64 hex digits, as allot users add prints them")
	}
	var found atomic.Pointer[x509.Certificate]
	c, err := client.New(client.Config{URL: address, TLS: login.Pinned(fingerprint, found.Store), RetryFor: -1})
	if err != nil {
		return "", err
	}
	defer c.Close()
	a.url = address
	if err := c.Ready(ctx); found.Load() == nil {
		return "", err
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: found.Load().Raw})), nil
}

// logIn gives a login its secret, checks it, and stores it in a file.
func (a *app) logIn(ctx context.Context, l *login.Login, path string) (person, error) {
	// The first call has no secret, so none is asked for unless the server is trusted and needs one.
	me, err := a.check(ctx, *l)
	if client.Code(err) == api.CodeUnauthenticated {
		if l.Secret, err = a.readSecret(ctx); err != nil {
			return me, err
		}
		me, err = a.check(ctx, *l)
	}
	if client.Code(err) == api.CodeUnauthenticated {
		return me, fmt.Errorf("%s does not know that secret; its admin makes one with allot users add", l.URL)
	}
	if err != nil {
		return me, err
	}
	if err := l.Store(path); err != nil {
		return me, fmt.Errorf("cannot store the login: %w", err)
	}
	if other, _ := login.CleanURL(cmp.Or(os.Getenv("ALLOT_URL"), l.URL)); other != l.URL {
		a.say("ALLOT_URL names another server, and goes over this login until you unset it")
	}
	if l.Secret != "" && strings.HasPrefix(l.URL, "http:") {
		a.say("this address has no TLS, so the secret travels in the clear")
	}
	return me, nil
}

func (a *app) check(ctx context.Context, l login.Login) (person, error) {
	c, err := a.connectTo(l, patience)
	if err != nil {
		return person{}, err
	}
	defer c.Close()
	return whoAmI(ctx, c)
}

func (a *app) readSecret(ctx context.Context) (secret string, err error) {
	file, isFile := a.stdin.(*os.File)
	switch secret = os.Getenv("ALLOT_TOKEN"); {
	case secret != "":
	case isFile && term.IsTerminal(int(file.Fd())):
		secret, err = a.prompt(ctx, int(file.Fd()))
	default:
		secret, err = bufio.NewReader(io.LimitReader(a.stdin, 1<<16)).ReadString('\n')
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("cannot read the secret: %w", err)
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		return "", errors.New("the server needs a secret; type it, pipe it in, or put it in ALLOT_TOKEN")
	}
	return secret, nil
}

// prompt reads a line without showing it. It catches Ctrl-C, which would otherwise leave the echo off.
func (a *app) prompt(ctx context.Context, terminal int) (string, error) {
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	_, _ = io.WriteString(a.stderr, "Secret: ")
	defer func() { _, _ = io.WriteString(a.stderr, "\n") }()
	var secret []byte
	read := make(chan error, 1)
	go func() {
		var err error
		secret, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case err := <-read:
		return string(secret), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("interrupted"), term.Restore(terminal, before))
	}
}
