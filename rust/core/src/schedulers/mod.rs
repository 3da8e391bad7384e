pub mod gridengine;
pub mod htcondor;
