package etcdtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// Certificates names PEM files that serve both etcd on 127.0.0.1 and its clients.
type Certificates struct{ CA, Cert, Key string }

// NewCertificates makes a certificate that is its own authority.
func NewCertificates(t testing.TB) Certificates {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"test"}}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	dir := t.TempDir()
	files := Certificates{CA: filepath.Join(dir, "cert.pem"), Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
	must(t, os.WriteFile(files.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	must(t, os.WriteFile(files.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return files
}

// Client returns a client without a user, which is closed with the test.
func (s *Server) Client() *clientv3.Client {
	s.t.Helper()
	config := clientv3.Config{Endpoints: []string{s.URL}, Logger: zap.NewNop()}
	var err error
	if files := s.Certificates; files.CA != "" {
		config.TLS, err = transport.TLSInfo{TrustedCAFile: files.CA, CertFile: files.Cert, KeyFile: files.Key}.ClientConfig()
		must(s.t, err)
	}
	client, err := clientv3.New(config)
	must(s.t, err)
	s.t.Cleanup(func() { _ = client.Close() })
	return client
}

// RequirePassword turns authentication on, with a user who may read and write under one prefix only.
// The user root gets the same password.
func (s *Server) RequirePassword(user, password, prefix string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	client := s.Client()
	for _, name := range []string{"root", user} {
		_, err := client.UserAdd(ctx, name, password)
		must(s.t, err)
		_, err = client.RoleAdd(ctx, name)
		must(s.t, err)
		_, err = client.UserGrantRole(ctx, name, name)
		must(s.t, err)
	}
	_, err := client.RoleGrantPermission(ctx, user, prefix, clientv3.GetPrefixRangeEnd(prefix), clientv3.PermissionType(clientv3.PermReadWrite))
	must(s.t, err)
	_, err = client.AuthEnable(ctx)
	must(s.t, err)
}
