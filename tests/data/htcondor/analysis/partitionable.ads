Name = "slot1@m"
Machine = "m"
SlotID = 1
Cpus = 8
N = 0
A = true
B = true
C = true
D = false
All = true
Nothing = false
Requirements = WithinResourceLimits
PartitionableSlot = true
TotalSlotCpus = 8
WithinResourceLimits = TARGET.RequestCpus <= MY.Cpus

Name = "slot2@m"
Machine = "m"
SlotID = 2
Cpus = 1
N = 1
A = false
B = false
C = true
D = false
All = true
Nothing = false
Requirements = WithinResourceLimits
PartitionableSlot = true
TotalSlotCpus = 8
WithinResourceLimits = TARGET.RequestCpus <= MY.Cpus

Name = "slot3@m"
Machine = "m"
SlotID = 3
Cpus = 1
N = 2
A = true
B = false
C = true
D = false
All = true
Nothing = false
Requirements = WithinResourceLimits
PartitionableSlot = true
TotalSlotCpus = 8
WithinResourceLimits = TARGET.RequestCpus <= MY.Cpus

Name = "slot4@m"
Machine = "m"
SlotID = 4
Cpus = 1
N = 3
A = false
B = true
C = true
D = false
All = true
Nothing = false
Requirements = WithinResourceLimits
PartitionableSlot = true
TotalSlotCpus = 8
WithinResourceLimits = TARGET.RequestCpus <= MY.Cpus

Name = "slot5@m"
Machine = "m"
SlotID = 5
Cpus = 8
N = 4
A = true
B = false
C = true
D = false
All = true
Nothing = false
Requirements = WithinResourceLimits
PartitionableSlot = true
TotalSlotCpus = 8
WithinResourceLimits = TARGET.RequestCpus <= MY.Cpus

Name = "slot6@m"
Machine = "m"
SlotID = 6
Cpus = 1
N = 5
A = false
B = false
C = false
D = true
All = true
Nothing = false
Requirements = WithinResourceLimits
PartitionableSlot = true
TotalSlotCpus = 8
WithinResourceLimits = TARGET.RequestCpus <= MY.Cpus

