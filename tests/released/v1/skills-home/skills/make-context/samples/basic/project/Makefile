all: greeting

greeting:
	echo hello >greeting
