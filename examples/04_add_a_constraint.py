# %% [markdown]
# # Add your own constraint
#
# Each of the oracle's formulations is an ordinary `cvxpy.Problem`, with its variables by name.

# %%
import numpy as np

from xvmqp import Problem, oracle
from xvmqp.data import TOY_SETS

X, y = TOY_SETS["streaks"]()
problem = Problem(X, y, eta=0.25)

primal = oracle.double_constraint(problem)
w, nu, mu = (primal.variables[name] for name in ("w", "nu", "mu"))
free = primal.solve().value
print(f"Unconstrained:            margin {free:.3f}")

# %% [markdown]
# ## In the primal
#
# Suppose that the first feature is known to be irrelevant, or that a class must look thin.
# A constraint on the primal can only cost margin.

# %%
level = primal.solve(subject_to=[w[0] == 0]).value
print(f"Second feature only:      margin {level:.3f}")

thin = mu[1] - nu[1] <= 1.5
margin = primal.solve(subject_to=[thin]).value
print(f"Positive slab within 1.5: margin {margin:.3f}; multiplier {thin.dual_value:.3f}")
assert level < margin < free

# %% [markdown]
# ## In the dual
#
# Capping β and β̂ keeps N and F away from the corners of each hull, so that no single point decides
# the boundary. A constraint on the dual shrinks the hulls, so it can only move them apart.

# %%
dual = oracle.dual(problem)
beta, beta_hat = dual.variables["beta"], dual.variables["beta_hat"]
distance = np.sqrt(dual.solve(subject_to=[beta <= 0.25, beta_hat <= 0.25]).value)
print(f"No weight above 1/4:      distance {distance:.3f}")
assert distance > free
