package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/tfshard/tfshard/internal/files/network"
)

// With no credentials at all, requests are anonymous, which is enough for a public bucket.
// Credentials that are there and do not work are an error.
const (
	noAWSCredentials    = "no AWS credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or log in and set AWS_PROFILE"
	noGoogleCredentials = "no Google credentials were found: run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
)

// refused is a server's answer. If it denies access, anonymous says why no credentials were sent, unless it is empty.
func refused(status int, detail, anonymous string) error {
	refusal := &network.Refusal{Status: status, Detail: detail}
	if errors.Is(refusal, fs.ErrPermission) && anonymous != "" {
		return fmt.Errorf("%w, and %s", refusal, anonymous)
	}
	return refusal
}

// unusable does not wrap its cause: a missing file of credentials must not pass for a missing object.
func unusable(service string, cause error) error {
	// Amazon's SDK would go on to quote the keys.
	reason, _, _ := strings.Cut(cause.Error(), " of process output")
	return fmt.Errorf("the %s credentials cannot be used: %s", service, reason)
}

// checkReadable fails for a file that is there and cannot be read, which the SDKs pass over.
func checkReadable(path string) (exists bool, _ error) {
	_, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, err
}

// hasAWSCredentials reports whether the settings give credentials.
func hasAWSCredentials(ctx context.Context, settings aws.Config) (bool, error) {
	env, _ := config.NewEnvConfig() // The settings were loaded from it.
	if env.Credentials.HasKeys() {
		return true, nil
	} else if os.Getenv("AWS_ACCESS_KEY_ID")+os.Getenv("AWS_SECRET_ACCESS_KEY") != "" {
		return false, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
	}
	_, err := settings.Credentials.Retrieve(ctx)
	if err == nil || ctx.Err() != nil || !aws.IsCredentialsProvider(settings.Credentials, (*ec2rolecreds.Provider)(nil)) || !hasNoRole(err) {
		return err == nil, err
	}
	_, keysErr := checkReadable(cmp.Or(env.SharedCredentialsFile, config.DefaultSharedCredentialsFilename()))
	_, configErr := checkReadable(cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename()))
	return false, cmp.Or(keysErr, configErr)
}

// hasNoRole reports whether the machine has no role, which is the last source that the SDK tries.
func hasNoRole(err error) bool {
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	overloaded := ok && (answer.HTTPStatusCode() == http.StatusTooManyRequests || answer.HTTPStatusCode() == http.StatusInternalServerError)
	return strings.Contains(err.Error(), "no EC2 IMDS role found") && !overloaded
}

// googleTokens returns nil if there are no credentials.
func googleTokens(ctx context.Context) (oauth2.TokenSource, error) {
	configured := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS") != ""
	if !configured {
		folder := filepath.Join(os.Getenv("HOME"), ".config")
		if runtime.GOOS == "windows" {
			folder = os.Getenv("APPDATA")
		}
		var err error
		if configured, err = checkReadable(filepath.Join(folder, "gcloud", "application_default_credentials.json")); err != nil {
			return nil, err
		}
	}
	tokens, err := google.DefaultTokenSource(ctx, storage.ScopeReadWrite)
	if err != nil && !configured {
		return nil, nil //nolint:nilerr,nilnil // The SDK has no error value for finding none.
	}
	return tokens, err
}

// isRefusedToken reports whether Google has turned the credentials down, which no retry mends.
func isRefusedToken(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && refusal.Response.StatusCode < 500 && refusal.Response.StatusCode != http.StatusTooManyRequests
}
