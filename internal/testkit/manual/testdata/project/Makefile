test:
	grep -qx 42 answer.txt
