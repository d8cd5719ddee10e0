"""What each command does. The command line imports these only when one runs, so that --help is instant."""
