Name = "slot1@m"
Machine = "m"
Requirements = START && (WithinResourceLimits)
START = (A || B) && (N > 1 || C) && (TARGET.Owner == "ann" || TARGET.Owner == "someone with a long name")
WithinResourceLimits = N > 2 && All

Name = "slot2@m"
Machine = "m"
Requirements = !START && WithinResourceLimits && MY.START
START = A || B
WithinResourceLimits = true

Name = "slot3@m"
Machine = "m"
Requirements = START == true || (START ? A : B)
START = A && WithinResourceLimits
WithinResourceLimits = C || D

Name = "slot4@m"
Machine = "m"
Requirements = (START) && !(WithinResourceLimits)
START = A ? B : time() > N
WithinResourceLimits = !(isUndefined(Name))

