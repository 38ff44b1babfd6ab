package textfile

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ExplainYAML puts an error of the YAML library in a user's terms. It returns other errors as they are.
func ExplainYAML(err error) error {
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		line, cause, _ := strings.Cut(mismatch.Errors[0], ": ")
		if strings.HasPrefix(cause, "cannot unmarshal") {
			cause = "this is not the kind of value that belongs here: check the indents, and that a plain space follows each colon"
		}
		return fmt.Errorf("%s: %s", line, cause)
	} else if err != nil && strings.HasSuffix(err.Error(), "cannot start any token") {
		return fmt.Errorf("%w, such as a tab in an indent or a backtick", err)
	}
	return err
}
