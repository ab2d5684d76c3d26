package host

import (
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const jwtSecret = "0123456789abcdef0123456789abcdef"

func sign(t *testing.T, method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	t.Helper()
	claims := jwt.MapClaims{"sub": "alice", "iss": "login", "aud": "game", "exp": time.Now().Add(time.Hour).Unix()}
	for name, value := range changes {
		if claims[name] = value; value == nil {
			delete(claims, name)
		}
	}
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestVerifyJWT(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	verify, err := VerifyJWT(JWTConfig{Key: public, Issuer: "login", Audience: "game"})
	if err != nil {
		t.Fatal(err)
	}
	with := func(changes jwt.MapClaims) string { return sign(t, jwt.SigningMethodEdDSA, private, changes) }
	if identity, err := verify(t.Context(), Credentials{Token: with(nil)}); identity != "alice" || err != nil {
		t.Errorf("a good token gave %q, %v", identity, err)
	}
	_, otherKey, _ := ed25519.GenerateKey(nil)
	for token, want := range map[string]string{
		"":      "needs a token",
		"a.b.c": "malformed",
		sign(t, jwt.SigningMethodEdDSA, otherKey, nil):                        "signature",
		sign(t, jwt.SigningMethodHS256, []byte(public), nil):                  "signature",
		sign(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil): "signature",
		with(jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}):       "expired",
		with(jwt.MapClaims{"nbf": time.Now().Add(10 * time.Minute).Unix()}):   "not valid yet",
		with(jwt.MapClaims{"exp": nil}):                                       "missing",
		with(jwt.MapClaims{"sub": nil}):                                       "no subject",
		with(jwt.MapClaims{"iss": "other"}):                                   "issuer",
		with(jwt.MapClaims{"aud": "other"}):                                   "audience",
	} {
		if identity, err := verify(t.Context(), Credentials{Token: token}); identity != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", identity, err, want)
		}
	}
}

func TestVerifyJWTRefusesWeakKeys(t *testing.T) {
	for _, key := range []any{nil, jwtSecret, []byte("short")} {
		if _, err := VerifyJWT(JWTConfig{Key: key}); err == nil {
			t.Errorf("accepted %#v", key)
		}
	}
}
