ClusterId = 1
ProcId = 0
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = A && C

ClusterId = 1
ProcId = 1
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = A && A

ClusterId = 1
ProcId = 2
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = N < 3 && C

ClusterId = 1
ProcId = 3
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = C && D

ClusterId = 1
ProcId = 4
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = Nothing && A && B

ClusterId = 1
ProcId = 5
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = All && A

ClusterId = 1
ProcId = 6
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = A || B

ClusterId = 1
ProcId = 7
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = A || All

ClusterId = 1
ProcId = 8
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = Nothing || A

ClusterId = 1
ProcId = 9
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = Nothing || Nothing

ClusterId = 1
ProcId = 10
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = (A || B) && (C || Nothing) && All

ClusterId = 1
ProcId = 11
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = A || (Nothing && C)

ClusterId = 1
ProcId = 12
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = (B || No) && Nothing

ClusterId = 1
ProcId = 13
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = All || ((N < 3 && N < 3) && (N > 1 && N > 1))

ClusterId = 1
ProcId = 14
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = N < 3 || ((All && All) && (C && D))

ClusterId = 1
ProcId = 15
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = ((A && C) || (B && D)) && (N > 1 || (Nothing && B))

ClusterId = 2
ProcId = 0
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !A

ClusterId = 2
ProcId = 1
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !!A

ClusterId = 2
ProcId = 2
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !(N > 3)

ClusterId = 2
ProcId = 3
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !(A && B)

ClusterId = 2
ProcId = 4
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !(A || B) && C

ClusterId = 2
ProcId = 5
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !(!(A && B)) && C

ClusterId = 2
ProcId = 6
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = !(Yes && A)

ClusterId = 2
ProcId = 7
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = !(Yes && Yes) && C

ClusterId = 2
ProcId = 8
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = !((A && No) || Nothing)

ClusterId = 2
ProcId = 9
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = !(A && B) && Nothing

ClusterId = 2
ProcId = 10
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !isUndefined(A)

ClusterId = 2
ProcId = 11
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !!(ifThenElse(A,B,C))

ClusterId = 2
ProcId = 12
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !true || A

ClusterId = 2
ProcId = 13
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = !((Yes && A) == B)

ClusterId = 2
ProcId = 14
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !((All && A) == B)

ClusterId = 2
ProcId = 15
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = !(A) ?: B

ClusterId = 3
ProcId = 0
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = A ? B : C

ClusterId = 3
ProcId = 1
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (A && B) ? (C || D) : A

ClusterId = 3
ProcId = 2
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = D && ((A && B) ? C : D)

ClusterId = 3
ProcId = 3
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = ((C && A) ? B : D) && No

ClusterId = 3
ProcId = 4
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = ((C && A) == B) && Nothing

ClusterId = 3
ProcId = 5
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = ifThenElse(A && B,C || D,A) && A

ClusterId = 3
ProcId = 6
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (Missing ?: A) && C

ClusterId = 3
ProcId = 7
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (N ?: 1) > 2

ClusterId = 3
ProcId = 8
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (N + 1) * 2 > 7

ClusterId = 3
ProcId = 9
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = N + (A ? 1 : 2) > 3

ClusterId = 3
ProcId = 10
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = N == 1 == false == true

ClusterId = 3
ProcId = 11
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (A && B) =?= (C || D)

ClusterId = 3
ProcId = 12
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (A && B) + (C || D) > 1

ClusterId = 3
ProcId = 13
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = {A && B}[0]

ClusterId = 4
ProcId = 0
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = true

ClusterId = 4
ProcId = 1
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = false

ClusterId = 4
ProcId = 2
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = undefined

ClusterId = 4
ProcId = 3
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = "text"

ClusterId = 4
ProcId = 4
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = Yes && Yes

ClusterId = 4
ProcId = 5
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = No || No

ClusterId = 4
ProcId = 6
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = Yes && A

ClusterId = 4
ProcId = 7
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = A && No

ClusterId = 4
ProcId = 8
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = Yes || A

ClusterId = 4
ProcId = 9
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = A || No

ClusterId = 4
ProcId = 10
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
No = false
RequestCpus = 4
Requirements = (C || Yes) && (Nothing || Yes)

ClusterId = 4
ProcId = 11
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Limit = 3
RequestCpus = 4
Requirements = Limit > 2 && N < Limit

ClusterId = 4
ProcId = 12
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = MY.Yes && TARGET.A

ClusterId = 4
ProcId = 13
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Both = TARGET.A && TARGET.B
RequestCpus = 4
Requirements = Both && C

ClusterId = 4
ProcId = 14
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = MY.Missing || A

ClusterId = 4
ProcId = 15
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = time() > 0 && Yes

ClusterId = 4
ProcId = 16
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = CurrentTime < 0 || No

ClusterId = 4
ProcId = 17
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = time() < 0 && A

ClusterId = 4
ProcId = 18
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (A || time() < 0) && C

ClusterId = 4
ProcId = 19
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = time() > N && Yes

ClusterId = 4
ProcId = 20
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
RequestCpus = 4
Requirements = (B || time() > 0) && Yes

ClusterId = 4
ProcId = 21
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
No = false
RequestCpus = 4
Requirements = (No && time() < 0) && Yes

ClusterId = 4
ProcId = 22
Owner = "ann"
JobStatus = 1
JobUniverse = 5
No = false
RequestCpus = 4
Requirements = A || (Nothing && time() > 0)

ClusterId = 4
ProcId = 23
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = isUndefined(time()) || A

ClusterId = 5
ProcId = 0
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA && BB

ClusterId = 5
ProcId = 1
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA && BBB

ClusterId = 5
ProcId = 2
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA && B && CCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCC && D

ClusterId = 5
ProcId = 3
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = AAA && B && B && B && B && B && B && B && B && B && B && B && B && B && B && B && B

ClusterId = 5
ProcId = 4
Owner = "ann"
JobStatus = 1
JobUniverse = 5
RequestCpus = 4
Requirements = (Name == "slot1@m" || (Name == "slot2@m" && (Machine == "elsewhere.example.org" || Machine == "m" || Machine == "far.away.example.org"))) && (Name != "one && two (( three" || N > 3) && TARGET.Cpus >= RequestCpus && Name != "))" && Machine != "another.example.org" && Machine != "yet.another.example.org"

ClusterId = 6
ProcId = 0
Owner = "ann"
JobStatus = 1
JobUniverse = 5
Yes = true
No = false
RequestCpus = 4
Requirements = Cpus >= RequestCpus && A && (Yes || B) && (No || C) && time() > 0

