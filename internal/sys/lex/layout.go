package lex

import "strings"

// StartsLine reports whether a line, or the text, ends before the token at i, which is not the first.
func StartsLine(code []Token, i int) bool {
	return i == len(code) || code[i].Line > code[i-1].Line+strings.Count(code[i-1].Text, "\n")
}

// Parenthesised gives the end of the parentheses that open at i, and the texts of what they
// hold, with each inner group given by its first token. It gives none unless they hold something, and close.
func Parenthesised(code []Token, i int) (end int, outermost []string) {
	if code[i].Text != "(" {
		return 0, nil
	}
	if end = GroupEnd(code, i); code[end-1].Text != ")" {
		return 0, nil
	}
	for k := i + 1; k < end-1; k = Next(code, k) {
		outermost = append(outermost, code[k].Text)
	}
	return end, outermost
}
