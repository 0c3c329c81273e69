/-
Reads what proof_export.lean printed, and has the kernel check it on top of the module `Given`, against the
statement. Prints `ready`, and then a verdict.
-/

def parseName (json : Json) : Except String Name := do
  (← json.getArr?).foldlM (init := .anonymous) fun name part =>
    (name.str <$> part.getStr?) <|> (name.num <$> part.getNat?)

partial def parseLevel (json : Json) : Except String Level := do
  match (← json.getArr?).toList with
  | [.str "succ", a] => return .succ (← parseLevel a)
  | [.str "max", a, b] => return .max (← parseLevel a) (← parseLevel b)
  | [.str "imax", a, b] => return .imax (← parseLevel a) (← parseLevel b)
  | [.str "param", name] => return .param (← parseName name)
  | _ => return .zero

def earlier (terms : Array Expr) (json : Json) : Except String Expr := do
  let some term := terms[← json.getNat?]? | throw "no such term"
  return term

def parseTerm (terms : Array Expr) (renamed : NameMap Name) (kind : String) (parts : List Json) :
    Except String Expr := do
  let term := earlier terms
  match kind, parts with
  | "app", [f, a] => return .app (← term f) (← term a)
  | "fun", [name, type, body] => return .lam (← parseName name) (← term type) (← term body) .default
  | "all", [name, type, body] => return .forallE (← parseName name) (← term type) (← term body) .default
  | "let", [type, value, body] => return .letE `x (← term type) (← term value) (← term body) false
  | "proj", [name, field, value] => return .proj (← parseName name) (← field.getNat?) (← term value)
  | "const", [name, .arr levels] =>
    let name ← parseName name
    return .const ((renamed.find? name).getD name) (← levels.toList.mapM parseLevel)
  | "var", [index] => return .bvar (← index.getNat?)
  | "sort", [level] => return .sort (← parseLevel level)
  | "nat", [n] => return .lit (.natVal (← n.getNat?))
  | "text", [.str text] => return .lit (.strVal text)
  | _, _ => throw "no such line"

/-- Without the notes that the export leaves out. -/
partial def bare (term : Expr) : Expr :=
  term.replace fun
    | .mdata _ inner => bare inner
    | .letE name type value body true => Expr.letE name (bare type) (bare value) (bare body) false
    | _ => none

def definition (name : Name) (levelParams : List Name) (type value : Expr) : Declaration :=
  .defnDecl { name, levelParams, type, value, hints := .regular 0, safety := .safe }

/-- Add what is not in `Given` already under a name of its own, and give the name that the last one has. -/
def replay : CoreM Name := do
  let input ← IO.getStdin
  let mut terms := #[]
  let mut renamed : NameMap Name := {}
  let mut last := Name.anonymous
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let .str kind :: parts := (← ofExcept (Json.parse line >>= Json.getArr?)).toList | throwError "no such line"
    if kind != "theorem" && kind != "def" then
      terms := terms.push (← ofExcept (parseTerm terms renamed kind parts))
      continue
    let given :: .arr levels :: type :: value := parts | throwError "no such line"
    let given ← ofExcept (parseName given)
    let levelParams ← ofExcept (levels.toList.mapM parseName)
    let type ← ofExcept (earlier terms type)
    let value ← ofExcept (value.head?.mapM (earlier terms))
    last := given
    if ((← getEnv).find? given).any fun info => bare info.type == type && (valueOf info).map bare == value then
      continue
    let name := given.str "submitted"
    addDecl <| match value with
      | none => .axiomDecl { name, levelParams, type, isUnsafe := false }
      | some value =>
        if kind == "theorem" then .thmDecl { name, levelParams, type, value }
        else definition name levelParams type value
    renamed := renamed.insert given name
    last := name
  return last

/-- A section's variable can be part of a statement or not, by whether the proof uses it. This drops those
that `proof`, of type `stated`, does without. It is only a guess, for the kernel to check. -/
partial def fitted (wanted stated proof : Expr) : MetaM Expr := do
  let .forallE name type body _ := wanted.consumeMData | return proof
  Meta.withLocalDeclD name type fun x => do
    let rest := fitted (body.instantiate1 x)
    Meta.mkLambdaFVars #[x] <| ← match stated with
      | .forallE ownName own ownBody _ =>
        if own == bare type && ownName.eraseMacroScopes == name.eraseMacroScopes then
          rest (ownBody.instantiate1 x) (proof.app x)
        else rest stated proof
      | _ => rest stated proof

/-- Lean's own answer to this comes from a cache. -/
def axiomsOf (env : Environment) (root : Name) : Array Name := Id.run do
  let mut seen : NameSet := {}
  let mut axioms := #[]
  let mut next := [root]
  repeat
    let name :: rest := next | break
    next := rest
    if seen.contains name then continue
    seen := seen.insert name
    let info := env.find? name
    if info matches none | some (.axiomInfo _) then axioms := axioms.push name
    next := ((info.map usedBy).getD #[]).toList ++ next
  return axioms

def verify (wanted : ConstantInfo) : CoreM Json := do
  let claim ← try getConstInfo (← replay) catch error =>
    return Json.mkObj [("rejected", ← error.toMessageData.toString)]
  let proof := Expr.const claim.name (claim.levelParams.map .param)
  for candidate in [proof, ← (fitted wanted.type claim.type proof).run'] do
    let before ← getEnv
    try
      addDecl (definition `pixelide.verdict wanted.levelParams wanted.type candidate)
      return Json.mkObj [("axioms", toJson ((axiomsOf (← getEnv) claim.name).map (·.toString)))]
    catch _ => setEnv before
  return Json.mkObj []

unsafe def main (arguments : List String) : IO Unit := do
  let (wanted, _) ← declarationAt arguments
  initSearchPath (← findSysroot) ["/tmp"]
  let env ← importModules #[{ module := `Given }] {}
  IO.println "ready"
  (← IO.getStdout).flush
  -- The clock is the only limit.
  let options := maxRecDepth.set (maxHeartbeats.set {} 0) 100000000
  let (verdict, _) ← (verify wanted).toIO { fileName := "", fileMap := default, options } { env }
  IO.println verdict.compress
