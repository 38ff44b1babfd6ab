package handover

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tfshard/tfshard/encode"
	"github.com/tfshard/tfshard/problem"
	"github.com/tfshard/tfshard/sample"
)

// field is a sample.Field with the members that its own JSON leaves out.
type field struct {
	sample.Field
	Classes, Charset []string
	Columns          []field `json:"columns"`
}

func specOf(fields []field) (spec sample.Spec) {
	for _, f := range fields {
		f.Field.Classes, f.Field.Charset, f.Field.Columns = f.Classes, f.Charset, specOf(f.Columns)
		spec = append(spec, f.Field)
	}
	return spec
}

// Pack writes the samples that Python sends, until it asks for the commit. If it hangs up before that, nothing is published.
func (p *Peer) Pack(ctx context.Context, folder string, options encode.Options, wording Wording) (*encode.Report, error) {
	r, err := p.receive(ctx)
	if err != nil {
		return new(encode.Report), err
	}
	var fields []field
	decoder := json.NewDecoder(bytes.NewReader(r.Fields))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&fields); err != nil {
		return new(encode.Report), problem.Optionf("the fields are wrong: %w", err)
	}
	spec := specOf(fields)
	writer, err := encode.NewWriter(ctx, folder, spec, options)
	if err != nil {
		return new(encode.Report), err
	}
	defer writer.Close()
	c, skipped := new(converter), problem.List{}
	for answer := (message{}); ; {
		if err = p.send(answer); err == nil {
			r, err = p.receive(ctx)
		}
		if err != nil {
			return new(encode.Report), err
		} else if r.Do == "commit" {
			report, err := writer.Commit()
			report.Problems = append(report.Problems, skipped...)
			return report, err
		}
		switch s, fault := c.sample(spec, r); {
		case fault != nil && options.SkipBad:
			skipped = append(skipped, fault)
		case fault != nil:
			err = fault
		case r.Split != "":
			err = writer.AddTo(r.Split, s)
		default:
			err = writer.Add(s)
		}
		if answer = (message{}); err != nil {
			answer = wording.refusal(err)
		}
	}
}

func (c *converter) sample(spec sample.Spec, r request) (*sample.Sample, *problem.Error) {
	s := &sample.Sample{Key: []byte(r.Key)}
	spec.Fit(s)
	c.attachments, c.image = r.attachments, nil
	if err := c.fill(spec, s.Values, r.Values); err != nil {
		return nil, &problem.Error{Record: problem.Unknown, Offset: problem.Unknown, Key: r.Key, Err: err}
	}
	return s, nil
}

// fill converts the value of each field. Objects come last, since their boxes need the size of the image.
func (c *converter) fill(spec sample.Spec, into []sample.Value, values map[string]value) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if spec.Index(name) < 0 {
			return fmt.Errorf("it has a value for %q, which is not a field", name)
		} else if !values[name].fits(c.attachments) {
			return fmt.Errorf("the value for %q does not fit the bytes that came with it", name)
		}
	}
	for _, objects := range []bool{false, true} {
		for i := range spec {
			f := &spec[i]
			v, given := values[f.Name]
			if _, areObjects := into[i].(*sample.Objects); areObjects != objects {
				continue
			} else if !given && !f.Optional {
				return fmt.Errorf("it has no value for the field %q", f.Name)
			} else if err := c.convert(f, into[i], v); err != nil {
				return fmt.Errorf("field %q: %w", f.Name, err)
			}
		}
	}
	return nil
}
