"""Runs the program's functions again once it has ended, and leaves no trace outside the process.

While the program runs, keep some calls and ask for a turn at its end:

    kept = calls.KeptCalls()
    kept.add(calls.Call(args, kwargs))                  # in a listener's `on_call`
    schedule.after_program(work)                        # once

`work` runs after the program's threads and exit handlers, with the probe's listeners removed. Prints, logs
and summaries are dropped, and only tf-lint's folders can be written to. Put each use of the program's code,
tracing included, in a `guarded` block, which says whether something had to be refused:

    def work():
        call, _ = kept.sample()[0]
        try:
            with guard.guarded(), state.same_draws():   # inside, functions are traced afresh
                old, new = tf.function(original), tf.function(edited)
                concrete = old.get_concrete_function(*call.args, **call.kwargs)
                snapshot = state.Snapshot([*concrete.variables, *call.leaves()])
                types = rounding.rounding_of(concrete, snapshot.variables)
                comparison = agreement.compare_runs(old, new, call, snapshot, closeness.SAME_KERNELS, types)
        except guard.DeclinedError as declined:
            declined.refusal                            # an `events.Refusal`: kind, subject and place

`closeness` needs only NumPy. For a comparison in another process, store `snapshot.run(function, call)` and
`agreement.wobble_of(...)`, and hand both to `closeness.compare` there.

The guard protects an ordinary program from being repeated. It is no sandbox: it does not see C code open a
file or a connection, except in the libraries that `guard` lists, or where `confinement` holds.
`Plan.repeat_side_effects` lifts it.
"""
