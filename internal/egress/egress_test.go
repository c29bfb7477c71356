package egress

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyPublicAddressesArePermittedByDefault(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `203.0.113.7 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
			2001:db8::1 64:ff9b::203.0.113.7`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 169.254.169.254 168.63.129.16
			172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:203.0.113.7 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1
			64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1 2002:a00:1::1%eth0 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			assert.Equal(t, want, Permits(nil, netip.MustParseAddr(address)), address)
		}
	}
	assert.False(t, Permits(nil, netip.Addr{}))
}

func TestTheOperatorAllowsJustTheRangesNamed(t *testing.T) {
	var allowed Ranges
	require.NoError(t, allowed.UnmarshalText([]byte("10.1.0.0/16, fd12::/16")))
	for address, want := range map[string]bool{
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "fd12::1": true, "203.0.113.7": true, "10.2.0.1": false, "127.0.0.1": false, "fd13::1": false,
	} {
		assert.Equal(t, want, Permits(allowed, netip.MustParseAddr(address)), address)
	}
	assert.ErrorContains(t, allowed.UnmarshalText([]byte("10.1.2.3")), `"10.1.2.3" is not a CIDR`)
}

func get(t *testing.T, client *http.Client, url string) (status int, err error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestTheAddressThatWouldBeDialledIsWhatIsJudged(t *testing.T) {
	mock := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request got through") }))
	defer mock.Close()
	for host, want := range map[string]string{"localhost": "127.0.0.1", "[::ffff:127.0.0.1]": "::ffff:127.0.0.1"} {
		judged := make(chan string, 10)
		refusing := client(func(address netip.Addr) bool { judged <- address.String(); return false })
		_, err := get(t, refusing, strings.Replace(mock.URL, "127.0.0.1", host, 1))
		require.ErrorIs(t, err, ErrRefused)
		var all []string
		for len(judged) > 0 {
			all = append(all, <-judged)
		}
		assert.Contains(t, all, want)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	var requests atomic.Int32
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer mock.Close()
	status, err := get(t, Client(prefixes("127.0.0.1/32")), mock.URL)
	require.NoError(t, err)
	assert.Equal(t, http.StatusTemporaryRedirect, status)
	assert.EqualValues(t, 1, requests.Load())
}
