# Makes the man page PAGE from the help of PROGRAM, so that the two cannot disagree.
cmake_minimum_required(VERSION 3.25)

function(help_as_roff result)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REGEX REPLACE "\n+Usage: ([^\n]*)" "\n.PP\n\\\\fB\\1\\\\fR" text "${text}")
  # A flag or a command, with its meaning beside it or under it.
  string(REGEX REPLACE "\n  ([^ \n][^ \n]*( [^ \n]+)?)(  +| *\n    +)([A-Za-z][^\n]*)" "\n.TP\n\\\\fB\\1\\\\fR\n\\4" text "${text}")
  string(REGEX REPLACE "\n\n(Positionals|Options|Subcommands|Exit codes):" "\n.PP\n\\1:" text "${text}")
  string(REGEX REPLACE "\n\n([A-Z][^\n]*:)((\n  [^\n]*)+)" "\n.PP\n\\1\n.nf\\2\n.fi" text "${text}")
  string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
  string(STRIP "${text}" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

help_as_roff(overview)
string(CONCAT page
  ".TH PTXRUN 1 \"\" \"ptxrun ${VERSION}\"\n"
  ".SH NAME\nptxrun \\- run GPU kernels without a host program\n"
  ".SH SYNOPSIS\n.B ptxrun\n[\\fICOMMAND\\fR] [\\fIFLAGS\\fR] \\fISPEC\\fR\n"
  ".SH DESCRIPTION\n${overview}\n"
  ".SH COMMANDS\n")
string(REGEX MATCHALL "\\.TP\n\\\\fB[a-z]+" commands "${overview}")
foreach(entry IN LISTS commands)
  string(REGEX MATCH "[a-z]+$" command "${entry}")
  help_as_roff(help ${command})
  string(APPEND page ".SS ${command}\n${help}\n")
endforeach()
string(APPEND page
  ".SH FILES\nUnder the installation's prefix, \\fIshare/doc/ptxrun\\fR has the manual, and \\fIshare/ptxrun\\fR\n"
  "the spec's schema and the examples.\n")
file(WRITE ${PAGE} "${page}")
