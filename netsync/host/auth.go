package host

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Credentials are what a client presents.
type Credentials struct {
	// Token is the client's token, or "".
	Token string
	// Addr is the client's address. It is the zero value for [Host.Dial].
	Addr netip.Addr
	// Request is there for its cookies and headers. Its body has been read.
	Request *http.Request
}

// Authenticator decides who a client is, before the host does any work for it. The identity names
// the player's record, and a second login with it replaces the first. An error refuses the client,
// which is shown its text. It is called on many goroutines at once.
type Authenticator func(ctx context.Context, c Credentials) (identity string, err error)

const (
	minSecret   = 32
	clockLeeway = 30 * time.Second
)

// JWTConfig says which tokens [VerifyJWT] accepts.
type JWTConfig struct {
	// Key checks the signature, and decides the algorithm: a []byte of at least 32 bytes for HMAC,
	// or an [ed25519.PublicKey], [*ecdsa.PublicKey] or [*rsa.PublicKey].
	Key any
	// Issuer and Audience, where set, must match the token's.
	Issuer, Audience string
}

// VerifyJWT admits the holders of signed JSON Web Tokens. A token must have an expiry, and a
// subject, which becomes the identity.
func VerifyJWT(config JWTConfig) (Authenticator, error) {
	methods, err := methodsFor(config.Key)
	if err != nil {
		return nil, err
	}
	options := []jwt.ParserOption{jwt.WithValidMethods(methods), jwt.WithExpirationRequired(), jwt.WithLeeway(clockLeeway)}
	if config.Issuer != "" {
		options = append(options, jwt.WithIssuer(config.Issuer))
	}
	if config.Audience != "" {
		options = append(options, jwt.WithAudience(config.Audience))
	}
	parser := jwt.NewParser(options...)
	return func(_ context.Context, c Credentials) (string, error) {
		if c.Token == "" {
			return "", errors.New("this game needs a token")
		}
		var claims jwt.RegisteredClaims
		if _, err := parser.ParseWithClaims(c.Token, &claims, func(*jwt.Token) (any, error) { return config.Key, nil }); err != nil {
			return "", tokenFault(err)
		}
		if claims.Subject == "" {
			return "", errors.New("token has no subject")
		}
		return claims.Subject, nil
	}, nil
}

func methodsFor(key any) ([]string, error) {
	switch key := key.(type) {
	case []byte:
		if len(key) < minSecret {
			return nil, fmt.Errorf("host: a JWT secret of %d bytes can be guessed; use at least %d", len(key), minSecret)
		}
		return []string{"HS256", "HS384", "HS512"}, nil
	case ed25519.PublicKey:
		return []string{"EdDSA"}, nil
	case *ecdsa.PublicKey:
		return []string{"ES256", "ES384", "ES512"}, nil
	case *rsa.PublicKey:
		return []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}, nil
	}
	return nil, fmt.Errorf("host: a JWT key must be a []byte or a public key, not %T", key)
}

// tokenFault keeps only the kind of fault, since the library's messages quote parts of the token.
func tokenFault(err error) error {
	for _, kind := range []error{
		jwt.ErrTokenSignatureInvalid, jwt.ErrTokenExpired, jwt.ErrTokenNotValidYet,
		jwt.ErrTokenInvalidIssuer, jwt.ErrTokenInvalidAudience, jwt.ErrTokenRequiredClaimMissing,
	} {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return jwt.ErrTokenMalformed
}

// guestIdentity is a hash, so an identity can be logged and shown without giving the key away.
func guestIdentity(key string, seat int) string {
	sum := sha256.Sum256([]byte("haunt guest " + strconv.Itoa(seat) + " " + key))
	return "guest-" + hex.EncodeToString(sum[:12])
}
