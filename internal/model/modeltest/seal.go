package modeltest

import (
	"encoding/base64"
)

// seal returns an opaque token that carries a payload, so that any server can
// tell it from a damaged or made-up one without keeping state. It is a checksum
// and no secret.
func seal(payload []byte) string {
	sum := digestOf(payload)
	return base64.StdEncoding.EncodeToString(append(sum[:], payload...))
}

// unseal reports false for a token that seal did not make.
func unseal(token string) (payload []byte, ok bool) {
	data, err := base64.StdEncoding.DecodeString(token)
	if err != nil || len(data) < len(digest{}) {
		return nil, false
	}
	payload = data[len(digest{}):]
	return payload, digest(data) == digestOf(payload)
}
