process ANALYSE {
  memory '200 MB'; time '10m'
  input: path sample
  output: path "${sample}.gz"
  script: "sh ${launchDir}/analyse.sh $sample ${sample}.gz"
}
process MERGE {
  memory '200 MB'; time '10m'
  publishDir launchDir, mode: 'copy'
  input: path results
  output: path 'total'
  script: "sh ${launchDir}/merge.sh $results"
}
workflow { MERGE(ANALYSE(Channel.fromPath('samples/*')).collect()) }
