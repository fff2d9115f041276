# cv.glmnet at its defaults, on the binary doubles that trials.py leaves in a folder.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
read <- function(name) readBin(name, "double", file.size(name) / 8)
y <- factor(read("y"))
X <- matrix(read("X"), nrow = length(y), byrow = TRUE)
X_test <- matrix(read("X_test"), ncol = ncol(X), byrow = TRUE)
family <- if (nlevels(y) == 2) "binomial" else "multinomial"

# A small fit first, so that loading R's lazy code is not timed.
set.seed(0)
invisible(cv.glmnet(matrix(rnorm(200), 100), rep(0:1, 50), family = family, nfolds = 3))
time <- system.time(model <- suppressWarnings(cv.glmnet(X, y, family = family)))

probability <- drop(predict(model, X_test, s = "lambda.min", type = "response"))
if (family == "binomial") probability <- cbind(1 - probability, probability)
size <- sum(Reduce(`|`, lapply(c(coef(model, s = "lambda.min")), function(b) b[-1] != 0)))
writeBin(c(time[["user.self"]] + time[["sys.self"]], size, t(probability)), "result")
