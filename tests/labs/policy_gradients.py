"""What the tests of the two policy gradient labs share."""

from types import SimpleNamespace

import numpy as np

import rlnotes as rl


def softmax_mistakes(policy):
    """Edits of a solution whose softmax is called ``policy``, by the words that they earn."""
    pi = f"{policy}(theta, phi)"
    score, draw = f"phi[a] - {pi} @ phi", f"rng.choice(len(phi), p={pi})"
    return {
        "phi[a] alone": (score, "phi[a]"),
        "plain mean": (score, "phi[a] - phi.mean(axis=0)"),
        "leaves out the other actions": (score, f"(1 - {pi}[a]) * phi[a]"),
        "multiplied by pi[a]": (score, f"{pi}[a] * ({score})"),
        "divided by pi[a]": (score, f"({score}) / {pi}[a]"),
        "adds the policy's mean": (score, score.replace("-", "+")),
        "by the preferences": (score, "phi[a] - (phi @ theta) @ phi"),
        "score of the likeliest": (score, score.replace("[a]", f"[{pi}.argmax()]")),
        "theta downhill": (score, f"-({score})"),
        "gamma**t is missing": ("gamma**t", "1"),
        "gamma too many": ("gamma**t", "gamma ** (t + 1)"),
        "gamma too few": ("gamma**t", "gamma ** (t - 1)"),
        "every step by gamma": ("gamma**t", "gamma"),
        "alpha is missing": ("alpha * gamma", "gamma"),
        "gamma * t": ("gamma**t", "gamma * t"),
        "alpha twice": ("alpha * gamma", "alpha**2 * gamma"),
        "left over from before the reset": ("        s, _ = env.reset()", "        env.reset()"),
        "always take the likeliest": (draw, f"{pi}.argmax()"),
        "all equally likely": (draw, "rng.choice(len(phi))"),
        "least preference": (draw, draw.replace("theta", "-theta")),
        "ε-greedy": (draw, f"rng.choice(len(phi)) if rng.random() < 0.1 else {draw}"),
        "a temperature": (draw, draw.replace("theta", "theta / 2")),
        "likelier actions": (draw, draw.replace("theta", "theta * 2")),
        "do not follow the policy": (draw, f"min({draw}, len(phi) - 2)"),
        "subtract the largest": (" - preferences.max()", ""),
    }


def in_lockstep(run, learner, **options):
    """The loop ``learner`` of the package on the steps of ``run``, made to repeat its actions."""
    steps, settings = iter(run.steps), run.trial.settings
    now = SimpleNamespace(step=None)
    S, A = run.trial.problem.shape

    class Script:
        n_states, n_actions, gamma = S, A, settings["gamma"]

        def reset(self, rng):
            now.step = next(steps)
            return now.step.s

        def step(self, s, a, rng):
            step = now.step
            now.step = step if step.is_last else next(steps)
            return step.s_next, step.r, step.terminated, step.truncated

    def loop(env, policy, phi, w, alpha, alpha_w, rng):
        scripted = SimpleNamespace(act=lambda s, rng: now.step.a, theta=policy.theta)
        scripted.add_score, scripted.absorb = policy.add_score, policy.absorb
        learner(env, scripted, phi, w, alpha, alpha_w, rng)

    options |= {"features": np.array([settings["features"](s) for s in range(S)])}
    options |= {name: settings[name] for name in ("episodes", "alpha")}
    return rl.run_policy_gradient(loop, Script(), **options)
