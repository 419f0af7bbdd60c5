package view

import "loopproof/internal/core/proof"

// Signs are the places in a change that a reviewer would want to see.
type Signs struct {
	All []string
	// Chief are the few that matter most.
	Chief []string
}

func signsOf(s proof.Strength) (out Signs) {
	const most, mostOfAKind = 5, 2
	seen := map[proof.SignKind]int{}
	for _, sign := range s.Signs {
		out.All = append(out.All, sign.Message)
		if seen[sign.Kind]++; seen[sign.Kind] <= mostOfAKind && len(out.Chief) < most {
			out.Chief = append(out.Chief, sign.Message)
		}
	}
	if len(out.All) <= most {
		out.Chief = out.All
	}
	return out
}
