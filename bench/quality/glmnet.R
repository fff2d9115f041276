# cv.glmnet at its defaults, on the binary doubles that trials.py leaves in a folder.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
family <- arguments[2]
read <- function(name) readBin(name, "double", file.size(name) / 8)
y <- switch(family,
  poisson = read("y"),
  cox = matrix(read("y"), ncol = 2, byrow = TRUE, dimnames = list(NULL, c("time", "status"))),
  factor(read("y"))
)
X <- matrix(read("X"), nrow = NROW(y), byrow = TRUE)
X_test <- matrix(read("X_test"), ncol = ncol(X), byrow = TRUE)

# A small fit first, so that loading R's lazy code is not timed.
set.seed(0)
invisible(cv.glmnet(matrix(rnorm(200), 100), rep(0:1, 50), family = "binomial", nfolds = 3))
time <- system.time(model <- suppressWarnings(cv.glmnet(X, y, family = family)))

predicted <- drop(predict(model, X_test, s = "lambda.min", type = "response"))
if (family == "binomial") predicted <- cbind(1 - predicted, predicted)
slopes <- function(b) tail(as.vector(b), ncol(X)) != 0
size <- sum(Reduce(`|`, lapply(c(coef(model, s = "lambda.min")), slopes)))
writeBin(c(time[["user.self"]] + time[["sys.self"]], size, t(predicted)), "result")
