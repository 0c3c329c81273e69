/-
Prints the theorem, after all that it uses from its file, as lines of JSON. A line refers to earlier terms by
their numbers. This runs beside the agent's code, so the output proves nothing. It is text because Lean maps an
.olean into memory unchecked.
-/

def nameJson (name : Name) : Json :=
  .arr <| name.components.toArray.map fun | .num _ n => toJson n | part => toJson part.getString!

def levelJson : Level → Json
  | .succ a => .arr #["succ", levelJson a]
  | .max a b => .arr #["max", levelJson a, levelJson b]
  | .imax a b => .arr #["imax", levelJson a, levelJson b]
  | .param name => .arr #["param", nameJson name]
  | _ => .arr #["zero"]

abbrev ExportM := StateRefT (PersistentHashMap Expr Nat × Nat × NameSet) IO

partial def exportTerm (term : Expr) : ExportM Json := do
  let term := term.consumeMData
  if let some number := (← get).1.find? term then return toJson number
  let line : Array Json ← match term with
    | .app f a => do pure #["app", ← exportTerm f, ← exportTerm a]
    | .lam name type body _ => do pure #["fun", nameJson name, ← exportTerm type, ← exportTerm body]
    | .forallE name type body _ => do pure #["all", nameJson name, ← exportTerm type, ← exportTerm body]
    | .letE _ type value body _ => do pure #["let", ← exportTerm type, ← exportTerm value, ← exportTerm body]
    | .proj name field value => do pure #["proj", nameJson name, toJson field, ← exportTerm value]
    | .const name levels => pure #["const", nameJson name, .arr (levels.toArray.map levelJson)]
    | .bvar index => pure #["var", toJson index]
    | .sort level => pure #["sort", levelJson level]
    | .lit (.natVal n) => pure #["nat", toJson n]
    | .lit (.strVal text) => pure #["text", toJson text]
    | _ => throw <| IO.userError "The proof has a hole."
  IO.println (Json.arr line).compress
  modifyGet fun (terms, count, names) => (toJson count, terms.insert term count, count + 1, names)

partial def exportDeclaration (all : NameMap ConstantInfo) (name : Name) : ExportM Unit := do
  let some info := all.find? name | return
  if (← get).2.2.contains name then return
  modify fun (terms, count, names) => (terms, count, names.insert name)
  -- Inductive types can only be those of the given file.
  unless (valueOf info).isSome || info matches .axiomInfo _ do return
  (usedBy info).forM (exportDeclaration all)
  let kind : Json := if info matches .thmInfo _ then "theorem" else "def"
  let line := #[kind, nameJson name, .arr (info.levelParams.toArray.map nameJson), ← exportTerm info.type]
  IO.println (Json.arr (line ++ (← (valueOf info).toArray.mapM exportTerm))).compress

unsafe def main (arguments : List String) : IO Unit := do
  let (wanted, all) ← declarationAt arguments
  (exportDeclaration all wanted.name).run' ({}, 0, {})
