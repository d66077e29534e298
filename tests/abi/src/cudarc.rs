//! A second opinion on the CUDA tables: the bindings in cudarc's source.

use crate::recorder::{Declarations, compare, spell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use syn::visit::Visit;
use syn::{Expr, FnArg, Lit, ReturnType, Type};

#[derive(Default)]
struct Bindings {
    functions: HashMap<String, syn::Signature>,
    aliases: HashMap<String, Type>,
    /// Enums, and structs that only wrap an integer.
    integers: Vec<String>,
    constants: HashMap<String, i64>,
}

impl Visit<'_> for Bindings {
    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.functions.insert(signature.ident.to_string(), signature.clone());
    }

    fn visit_item_type(&mut self, alias: &syn::ItemType) {
        self.aliases.insert(alias.ident.to_string(), (*alias.ty).clone());
    }

    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        if let syn::UseTree::Rename(rename) = tree {
            let original = &rename.ident;
            self.aliases.insert(rename.rename.to_string(), syn::parse_quote!(#original));
        }
        syn::visit::visit_use_tree(self, tree);
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        self.integers.push(item.ident.to_string());
        for variant in &item.variants {
            if let Some(value) = variant.discriminant.as_ref().and_then(|(_, value)| integer(value))
            {
                self.constants.insert(variant.ident.to_string(), value);
            }
        }
    }
}

fn integer(expression: &Expr) -> Option<i64> {
    match expression {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(value), .. }) => value.base10_parse().ok(),
        Expr::Unary(negated) => integer(&negated.expr).map(|value| -value),
        _ => None,
    }
}

impl Bindings {
    fn spell(&self, ty: &Type) -> String {
        let name = match ty {
            Type::Ptr(pointer) => return format!("*{}", self.spell(&pointer.elem)),
            Type::Path(path) => path.path.segments.last().unwrap().ident.to_string(),
            _ => return "void".into(),
        };
        match (name.as_str(), self.aliases.get(&name)) {
            ("float2", _) => "c32".into(),
            ("double2", _) => "c64".into(),
            _ if self.integers.contains(&name) => "i32".into(),
            (_, Some(aliased)) => self.spell(aliased),
            _ => spell(&name),
        }
    }

    fn declaration(&self, signature: &syn::Signature) -> Vec<String> {
        let parameter = |input: &FnArg| match input {
            FnArg::Typed(typed) => self.spell(&typed.ty),
            FnArg::Receiver(_) => "self".into(),
        };
        let result = match &signature.output {
            ReturnType::Type(_, ty) => self.spell(ty),
            ReturnType::Default => "void".into(),
        };
        signature.inputs.iter().map(parameter).chain([result]).collect()
    }
}

fn source_folder() -> PathBuf {
    let host = Command::new(env!("CARGO")).arg("-vV").output().unwrap().stdout;
    let host = String::from_utf8(host).unwrap();
    let host = host.lines().find_map(|line| line.strip_prefix("host: ")).unwrap();
    let mut metadata = Command::new(env!("CARGO"));
    metadata
        .args(["metadata", "--format-version=1", "--filter-platform", host])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata: serde_json::Value =
        serde_json::from_slice(&metadata.output().unwrap().stdout).unwrap();
    let cudarc =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "cudarc");
    PathBuf::from(cudarc.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("src")
}

pub fn check(ours: &Declarations, constants: &[(&str, i64)]) {
    let (mut bindings, folder) = (Bindings::default(), source_folder());
    for module in ["driver", "cublas", "cusolver", "curand", "cufft", "cusparse", "nvrtc"] {
        let text = std::fs::read_to_string(folder.join(module).join("sys/mod.rs")).unwrap();
        bindings.visit_file(&syn::parse_file(&text).unwrap());
    }
    let declared =
        |name: &String| Some((name.clone(), bindings.declaration(bindings.functions.get(name)?)));
    compare(ours, &ours.keys().filter_map(declared).collect());
    for &(name, value) in constants.iter().filter(|(name, _)| !name.contains('(')) {
        assert_eq!(bindings.constants.get(name), Some(&value), "{name}");
    }
}
