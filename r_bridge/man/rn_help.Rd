\name{rn_help}
\alias{rn_help}
\title{Print a help page}
\description{Prints a function's help page to the console, without a pager.}
\usage{rn_help(topic)}
\arguments{
\item{topic}{A function of this package, or its name.}
}
\value{The text, invisibly.}
\examples{
rn_help(rn_network)
}
