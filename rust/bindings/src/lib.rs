//! Python bindings: converts arguments, results and errors, and nothing else.

mod ad;
mod archive;
mod arrow;
mod checkpoint;
mod cluster;
mod condor;
mod error;
mod plan;
mod qacct;
mod query;
mod queue;
mod rows;
mod summary;
mod value;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<ad::Ad>()?;
    module.add_class::<checkpoint::Checkpoint>()?;
    module.add_class::<query::Query>()?;
    module.add_class::<query::Blocks>()?;
    module.add_class::<rows::Rows>()?;
    module.add_class::<rows::Ads>()?;
    module.add_function(wrap_pyfunction!(plan::check_step, module)?)?;
    module.add_function(wrap_pyfunction!(value::printable, module)?)?;
    queue::register(module)?;
    archive::register(module)?;
    arrow::register(module)?;
    cluster::register(module)?;
    condor::register(module)?;
    qacct::register(module)?;
    summary::register(module)
}
