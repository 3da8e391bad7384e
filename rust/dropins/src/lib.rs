//! What condor_history, condor_q and qacct compute and print, on the engine.
