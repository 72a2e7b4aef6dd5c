package login

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"strings"
)

// ErrOtherCertificate says that a server's certificate is not the one that was pinned.
var ErrOtherCertificate = errors.New("the server's certificate has another fingerprint")

// Fingerprint returns the SHA-256 digest of a certificate, in hex.
func Fingerprint(certificate *x509.Certificate) string {
	digest := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(digest[:])
}

// CleanFingerprint returns a fingerprint as [Fingerprint] has it. It may be given as openssl prints it.
func CleanFingerprint(text string) (string, bool) {
	digest, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
	return hex.EncodeToString(digest), err == nil && len(digest) == sha256.Size
}

// Pinned returns settings that trust one certificate, under any name. They pass it to found, which may be nil.
func Pinned(fingerprint string, found func(*x509.Certificate)) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		// The check below takes the place of the usual one.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if Fingerprint(state.PeerCertificates[0]) != fingerprint {
				return ErrOtherCertificate
			}
			if found != nil {
				found(state.PeerCertificates[0])
			}
			return nil
		},
	}
}
