"""The 45 columns of an accounting file and their types, so that no peer spends time inferring them."""

_NAMES = """
    qname hostname group owner job_name job_number account priority submission_time start_time end_time
    failed exit_status ru_wallclock ru_utime ru_stime ru_maxrss ru_ixrss ru_ismrss ru_idrss ru_isrss ru_minflt
    ru_majflt ru_nswap ru_inblock ru_oublock ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw project
    department granted_pe slots task_number cpu mem io category iow pe_taskid maxvmem arid ar_submission_time
"""
_TEXTS = "qname hostname group owner job_name account project department granted_pe category pe_taskid"
_REALS = "ru_wallclock ru_utime ru_stime ru_maxrss ru_inblock cpu mem io iow maxvmem"

COLUMNS = {
    **dict.fromkeys(_NAMES.split(), int),
    **dict.fromkeys(_TEXTS.split(), str),
    **dict.fromkeys(_REALS.split(), float),
}
SUMMED = ("ru_wallclock", "ru_utime", "ru_stime", "cpu", "mem", "io", "iow")
