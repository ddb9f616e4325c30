# shellcheck shell=bash
# What runs and validates the recipes in docs/recipes.
recipe_tools=/opt/unravel-recipes
[[ -x $recipe_tools/bin/kube-apiserver ]] ||
	micromamba create -y -q -p $recipe_tools -c conda-forge actionlint kubernetes-client kubernetes-server parallel
export PATH="$PATH:$recipe_tools/bin"
