# Results that the pages cite and that nothing here proves. Their ids and dependencies are those of
# the Prestige Math Library. Dependencies are listed for what the three core theorems cite directly.

cor-additivity-of-the-nonnegative-lebesgue-integral: {title: Integrals of nonnegative functions add}
cor-countable-independent-copies-exist: {title: A law has a sequence of independent copies}
cor-expectation-linearity-monotonicity-and-modulus-bound: {title: Basic properties of the mean}
def-borel-sigma-algebra: {title: Borel sets}
def-choice-function: {title: Choice functions}
def-cholesky-factorisation-with-positive-diagonal: {title: Cholesky factors}
def-consistent-family-of-finite-dimensional-distributions: {title: Consistent finite-dimensional laws}
def-coordinate-maps-and-cylinder-sigma-algebra: {title: Cylinder sets}
def-error-contrast-matrix: {title: Error contrasts}
def-euclidean-inner-product: {title: The dot product}
def-euclidean-linear-map: {title: Linear maps of Euclidean space}
def-expectation-of-a-nonnegative-or-integrable-random-variable: {title: Expectation}
def-finite-sum: {title: Finite sums}
def-fixed-design-linear-regression-model: {title: Regression with a fixed design}
def-forward-and-back-substitution-for-triangular-systems: {title: Triangular substitution}
def-independent-sigma-algebras-and-events: {title: Independent events}
def-integrable-real-and-complex-functions-and-their-integrals: {title: Integrable functions}
def-known-covariance-generalized-least-squares-estimator: {title: Generalised least squares}
def-l-one-of-a-measure: {title: The space of integrable functions}
def-law-or-distribution-of-a-random-element: {title: The law of a random element}
def-measure-kernel-and-probability-kernel: {title: Probability kernels}
def-norm-and-normed-space: {title: Norms}
def-product-sigma-algebra-and-finite-product-sigma-algebras: {title: Product σ-algebras}
def-random-element-and-real-random-variable: {title: Random elements}
def-scientific-statistical-model-contract: {title: What a statistical model must specify}
def-sigma-algebra-generated-by-a-function: {title: The σ-algebra of a function}
def-singular-values-of-an-endomorphism: {title: Singular values}
def-standard-normal-and-normal-laws: {title: Normal laws on the line}
def-stochastic-process-and-finite-dimensional-distributions: {title: Stochastic processes}
lem-ac-supplies-sequential-choices-for-probability-constructions: {title: The choices that probability needs}
lem-characteristic-function-of-a-multivariate-normal-law: {title: Characteristic function of a Gaussian vector}
lem-characteristic-function-of-a-normal-law: {title: Characteristic function of a normal variable}
lem-characteristic-functions-under-affine-maps-and-independent-sums: {title: Rules for characteristic functions}
lem-finite-independent-gaussian-vectors-form-joint-multivariate-normal: {title: Independent Gaussian vectors are jointly Gaussian}
lem-finite-sum-laws: {title: Rules for finite sums}
lem-real-line-is-standard-borel: {title: The line is a standard Borel space}
lem-standard-basis-of-f-n: {title: The standard basis}
lem-variance-and-covariance-identities-for-random-variables: {title: Formulas for variance and covariance}
prop-closure-properties-of-measurable-functions-used-by-the-integral: {title: Operations on measurable functions}
prop-order-and-scalar-rules-for-the-nonnegative-integral: {title: The integral respects order and scale}
thm-arithmetic-and-lattice-operations-preserve-measurability: {title: "Sums, products and maxima are measurable"}
thm-cauchy-schwarz-and-the-euclidean-norm: {title: Cauchy–Schwarz for vectors}
thm-change-of-variables-for-expectation: {title: A mean as an integral against the law}
thm-cholesky-factorisation-exists-iff-hermitian-positive-definite-and-is-unique: {title: When a Cholesky factor exists}
thm-cholesky-solves-hermitian-positive-definite-systems-and-has-half-the-lu-factorisation-cost: {title: Solving with a Cholesky factor}
thm-composition-with-borel-functions-preserves-measurability: {title: Borel functions of measurable ones}
thm-continuity-characterisations-top: {title: Equivalent forms of continuity}
thm-equality-case-in-holder-inequality: {title: When Hölder's bound is attained}
thm-forward-and-back-substitution-are-correct-unique-and-quadratic-cost: {title: Substitution solves triangular systems}
thm-fubini-theorem-for-l-one-on-sigma-finite-product-spaces: {title: Fubini's theorem}
thm-generated-sigma-algebra-exists-and-is-minimal: {title: Generated σ-algebras}
thm-grouping-independent-sigma-algebras: {title: Independence survives grouping}
thm-holder-inequality-for-integrals: {title: Hölder's inequality}
thm-independent-random-elements-have-product-joint-law: {title: Independence as a product law}
thm-kolmogorov-extension-for-standard-borel-coordinate-spaces: {title: Kolmogorov's extension theorem}
thm-measurability-of-integration-against-a-kernel: {title: Kernel integrals are measurable}
thm-monotone-convergence-for-the-integral: {title: Monotone convergence}
thm-non-negative-operator-characterisations: {title: Equivalent forms of semidefiniteness}
thm-non-negative-square-root-exists-and-is-unique: {title: The semidefinite square root}
thm-nonnegative-integral-zero-iff-zero-almost-everywhere: {title: Nonnegative functions of integral zero}
thm-normal-equations-for-best-affine-l2-prediction: {title: Best linear prediction}
thm-of-square-roots: {title: Square roots of real numbers}
thm-rectangle-criterion-for-independent-random-elements: {title: Testing independence on rectangles}
thm-singular-value-decomposition: {title: The singular value decomposition}
thm-tonelli-theorem-for-sigma-finite-product-spaces: {title: Tonelli's theorem}
thm-uniqueness-of-a-law-from-its-characteristic-function: {title: A characteristic function determines its law}

alg-finite-candidate-gp-acquisition-search:
  title: Upper-confidence search over finitely many candidates
  deps:
    - def-axiom-of-choice
    - def-cholesky-factorisation-with-positive-diagonal
    - def-forward-and-back-substitution-for-triangular-systems
    - def-gaussian-process
    - def-independent-random-elements
    - lem-positive-noise-regularizes-observed-covariance
    - thm-cholesky-solves-hermitian-positive-definite-systems-and-has-half-the-lu-factorisation-cost
    - thm-finite-gaussian-process-posterior-and-predictive-laws
    - thm-of-square-roots

cor-cauchy-schwarz-inequality-for-l-two:
  title: Cauchy–Schwarz for square-integrable functions
  deps:
    - thm-holder-inequality-for-integrals
    - thm-equality-case-in-holder-inequality

def-axiom-of-choice:
  title: The axiom of choice
  deps:
    - def-choice-function

def-conditional-expectation-given-a-sigma-algebra:
  title: Conditional expectation
  deps:
    - def-expectation-of-a-nonnegative-or-integrable-random-variable
    - def-l-one-of-a-measure

def-gaussian-linear-mixed-model:
  title: The Gaussian mixed model
  deps:
    - def-linear-mixed-model
    - def-multivariate-normal-law
    - def-axiom-of-choice

def-gaussian-process:
  title: Gaussian processes
  deps:
    - def-stochastic-process-and-finite-dimensional-distributions
    - def-multivariate-normal-law
    - def-axiom-of-choice

def-gaussian-process-regression-observation-model:
  title: Noisy measurements of a Gaussian process
  deps:
    - def-gaussian-process
    - def-independent-random-elements
    - def-multivariate-normal-law

def-independent-random-elements:
  title: Independent random elements
  deps:
    - def-random-element-and-real-random-variable
    - def-sigma-algebra-generated-by-a-function
    - def-independent-sigma-algebras-and-events

def-linear-mixed-model:
  title: The linear mixed model
  deps:
    - def-scientific-statistical-model-contract
    - def-fixed-design-linear-regression-model
    - def-random-element-and-real-random-variable
    - def-expectation-of-a-nonnegative-or-integrable-random-variable
    - def-moments-variance-and-covariance
    - def-independent-random-elements

def-moments-variance-and-covariance:
  title: Moments and covariance
  deps:
    - def-expectation-of-a-nonnegative-or-integrable-random-variable

def-multivariate-normal-law:
  title: Gaussian vectors
  deps:
    - lem-characteristic-function-of-a-normal-law
    - thm-non-negative-square-root-exists-and-is-unique
    - cor-countable-independent-copies-exist
    - lem-ac-supplies-sequential-choices-for-probability-constructions
    - lem-characteristic-functions-under-affine-maps-and-independent-sums
    - thm-uniqueness-of-a-law-from-its-characteristic-function
    - thm-factorization-of-expectations-for-independent-variables
    - thm-linearity-of-the-lebesgue-integral-on-l-one
    - def-law-or-distribution-of-a-random-element
    - def-standard-normal-and-normal-laws
    - def-moments-variance-and-covariance
    - def-axiom-of-choice

lem-euclidean-linear-maps-have-matrices-and-are-bounded:
  title: Linear maps are bounded
  deps:
    - def-euclidean-linear-map
    - lem-standard-basis-of-f-n
    - def-euclidean-inner-product
    - def-norm-and-normed-space
    - def-finite-sum
    - lem-finite-sum-laws
    - thm-cauchy-schwarz-and-the-euclidean-norm

lem-measurable-functions-preserve-independence:
  title: Functions of independent elements
  deps:
    - def-independent-random-elements
    - thm-rectangle-criterion-for-independent-random-elements
    - thm-composition-with-borel-functions-preserves-measurability

thm-continuous-preimages-of-borel-sets-are-borel:
  title: Continuous maps are Borel
  deps:
    - def-borel-sigma-algebra
    - thm-generated-sigma-algebra-exists-and-is-minimal
    - thm-continuity-characterisations-top

thm-covariance-bilinearity-and-symmetry:
  title: Covariance is bilinear
  deps:
    - cor-expectation-linearity-monotonicity-and-modulus-bound
    - lem-variance-and-covariance-identities-for-random-variables

thm-factorization-of-expectations-for-independent-variables:
  title: The mean of an independent product
  deps:
    - thm-independent-random-elements-have-product-joint-law
    - def-expectation-of-a-nonnegative-or-integrable-random-variable
    - thm-change-of-variables-for-expectation
    - thm-tonelli-theorem-for-sigma-finite-product-spaces
    - thm-fubini-theorem-for-l-one-on-sigma-finite-product-spaces
    - thm-monotone-convergence-for-the-integral
    - lem-measurable-functions-preserve-independence
    - def-product-sigma-algebra-and-finite-product-sigma-algebras
    - thm-arithmetic-and-lattice-operations-preserve-measurability
    - thm-nonnegative-integral-zero-iff-zero-almost-everywhere

thm-gaussian-process-exists-from-mean-and-positive-semidefinite-covariance-kernel:
  title: Every kernel has a Gaussian process
  deps:
    - def-axiom-of-choice
    - def-consistent-family-of-finite-dimensional-distributions
    - def-coordinate-maps-and-cylinder-sigma-algebra
    - def-gaussian-process
    - def-multivariate-normal-law
    - def-stochastic-process-and-finite-dimensional-distributions
    - lem-real-line-is-standard-borel
    - lem-characteristic-function-of-a-multivariate-normal-law
    - thm-kolmogorov-extension-for-standard-borel-coordinate-spaces
    - thm-non-negative-square-root-exists-and-is-unique

thm-linearity-of-the-lebesgue-integral-on-l-one:
  title: The integral is linear
  deps:
    - def-integrable-real-and-complex-functions-and-their-integrals
    - cor-additivity-of-the-nonnegative-lebesgue-integral
    - prop-order-and-scalar-rules-for-the-nonnegative-integral
    - prop-closure-properties-of-measurable-functions-used-by-the-integral
