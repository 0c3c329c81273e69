/-
The start of proof_export.lean and of proof_verify.lean. Both take the line and column at which a statement
ends, and an .olean file. They keep to interfaces that have changed little between Lean's versions.
-/
import Lean
open Lean

/-- The declaration around a place, and all of its file's. -/
unsafe def declarationAt (arguments : List String) : IO (ConstantInfo × NameMap ConstantInfo) := do
  let [line, column, file] := arguments | throw <| .userError "Give a line, a column and a file."
  let place : Position := ⟨line.toNat!, column.toNat!⟩
  let (data, _) ← readModuleData file
  let all : NameMap ConstantInfo := data.constants.foldl (fun all info => all.insert info.name info) {}
  let before (a b : Position) := a.line < b.line || (a.line == b.line && a.column ≤ b.column)
  let mut found : Option (Name × Position) := none
  for (extension, entries) in data.entries do
    if extension.getString! == "declRangeExt" then
      for (name, ranges) in (unsafeCast entries : Array (Name × DeclarationRanges)) do
        let start := ranges.selectionRange.pos
        let around := before start place && before place ranges.range.endPos
        if around && found.all (before ·.2 start) then found := some (name, start)
  let some info := found.bind (all.find? ·.1) | throw <| .userError s!"Line {line} ends no named statement."
  return (info, all)

def valueOf : ConstantInfo → Option Expr
  | .thmInfo info => info.value
  | .defnInfo info => info.value
  | .opaqueInfo info => info.value
  | _ => none

def usedBy (info : ConstantInfo) : Array Name :=
  let constructors := if let .inductInfo type := info then type.ctors.toArray else #[]
  info.type.getUsedConstants ++ ((valueOf info).map (·.getUsedConstants)).getD #[] ++ constructors

